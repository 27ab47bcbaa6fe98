"""Checking a draft, writing its plan down, and freezing it."""
