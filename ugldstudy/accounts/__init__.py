"""Researchers' accounts, and their roles in studies."""
