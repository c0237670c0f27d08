"""Generation on an OpenAI-compatible server: draft, validate, repair, and fall back locally."""
