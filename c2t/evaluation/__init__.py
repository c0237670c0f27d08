"""Quality metrics and performance benchmarks."""

from importlib.resources import files

from c2t.parsing.storyline import Storyline, parse_storyline


def load_builtin_storylines(language: str) -> list[Storyline]:
    """Load the evaluation set for `language`: model-written news, tales and chat requests."""
    text = (files(__name__) / "storylines" / f"{language}.txt").read_text(encoding="utf-8")
    return [parse_storyline(line) for line in text.splitlines()]
