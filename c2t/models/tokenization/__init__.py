"""Tokenization for decoding: token texts, chat templates and token masks."""
