"""Resolves the intent of a text message, and runs the matching story action."""
