"""RST discourse parsing: converts plain text to a discourse tree."""
