"""`smooth` for chat models: best-of-N sentence sampling, with control tags and logit bias."""
