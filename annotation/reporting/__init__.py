"""From ratings to one report, and its tables, figures and files."""
