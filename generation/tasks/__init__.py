"""Writing the texts: planned as jobs, and done by workers under leases."""
