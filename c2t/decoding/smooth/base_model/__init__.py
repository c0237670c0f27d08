"""`smooth` for base models: guided beam search for each phrase's insertion point."""
