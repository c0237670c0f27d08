"""Discourse planning: sampling an RST subtree, and generating the text of its leaves."""
