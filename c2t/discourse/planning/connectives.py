"""Discourse connectives for each relation. Only generation uses them; the parser does not."""

from c2t.discourse.planning.plan import GLOBAL
from c2t.discourse.trees.lexicon import load_lexicon
from c2t.discourse.trees.tree import LABELS, Label

CONNECTIVE_REPETITION_PENALTY = 3.0
"""Penalty in nats for a connective that occurs in the last `_REPETITION_WINDOW_CHARS` of text."""
_REPETITION_WINDOW_CHARS = 200


def get_connectives(label: Label, language_code: str) -> list[str]:
    """Return the connectives for `label`. One that starts with "." starts a new sentence."""
    return ["."] if label == GLOBAL else load_lexicon(language_code).connectives[str(label)]


def get_unsupported_labels(language_code: str) -> frozenset[Label]:
    """Return the labels without connectives (headings, fillers, interrupted clauses).

    They are excluded from plans.
    """
    supported = load_lexicon(language_code).connectives
    return frozenset(label for label in LABELS if str(label) not in supported)


def is_recently_used(connective: str, text: str) -> bool:
    return connective in text[-_REPETITION_WINDOW_CHARS:]
