"""Running the site: its database, its embedded server, its periodic job and its checks."""
