"""Formatted text, localization, message splitting and story rendering."""
