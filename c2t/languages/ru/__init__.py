"""Russian language support: grammar, keywords, prompt templates and blocklists."""
