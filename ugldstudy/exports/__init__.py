"""The export, of a study or of an uploaded ratings file."""
