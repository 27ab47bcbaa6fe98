"""What a design can show, and what it costs."""
