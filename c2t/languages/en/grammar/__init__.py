"""English morphology and syntax: phrase parsing and inflection."""
