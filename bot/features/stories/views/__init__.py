"""Renders stored stories as chat messages, exercises and export files."""
