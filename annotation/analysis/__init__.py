"""From ratings to one report."""
