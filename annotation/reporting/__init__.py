"""A report as tables, figures, sentences and files."""
