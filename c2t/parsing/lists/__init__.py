"""Parses pasted text and files into word lists of `ListEntry` values."""
