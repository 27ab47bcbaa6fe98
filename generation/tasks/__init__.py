"""Work that is too long for a request: stored as tasks, and done by workers under leases."""
