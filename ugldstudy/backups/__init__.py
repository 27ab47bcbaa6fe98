"""Making backups, and adding one to a site."""
