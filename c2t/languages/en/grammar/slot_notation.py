"""Rewrites textbook notation for a slot with placeholders: "avoid + -ing", "put * away"."""

import re

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\[([\w'./ ]{1,30})\]", r"\1"),
        (r"\((\+[^()]{1,30})\)", r"\1"),
        (r"(?<=\w)\s?(?:…|\.{3})[?!.]*$|^(?:…|\.{3})\s?(?=\w)", ""),
        (
            r"(?<=\w) ?\+ ?(?:(?:[vV]|verb)?-?ing(?: form)?|gerund)\b|(?<= )(?:[vV]|verb)?-ing\b",
            " doing sth",
        ),
        (
            r"(?<=\w)(?: to)? ?\+ ?(?:to[- ]?)(?:inf(?:initive|\.)?|[vV](?:erb)?|do)(?!\w)",
            " to do sth",
        ),
        (r"(?<=\bto) ?\+ ?(?:inf(?:initive|\.)?|[vV](?:erb)?)(?!\w)", " do sth"),
        (r"(?<=\w) ?\+ ?inf(?:initive|\.)?(?!\w)", " to do sth"),
        (r"(?<=\w) ?\+ ?(?:noun|n|obj(?:ect)?|sth|something)\b\.?", " sth"),
        (r"(?<=\w) ?\+ ?(?:person|sb|someone|somebody)\b", " sb"),
        (r"(?<=\w) ?\+ ?(?:adj(?:ective)?|(?:that[- ])?clause|[vV](?:erb)?[123]?)\.?$", ""),
        (r"(?<=\w) ?\+ ?(?=(?:to|that|of|for|with|on|in|at|about|from)\b)", " "),
        (r"(?<=[a-z]{2}) (?:[*+~]|_{2,})(?= [a-z]|$)(?<!\+(?= ))", " sth"),
        (r"^x (?=[a-z])(?!marks|axis|ray|chromosome)|(?<=[a-z]{2}) x$", ""),
        (r"(?<=[a-z]{2}) x (?=[a-z])", " … "),
    )
]


def rewrite_slots(phrase: str) -> str:
    rewritten = phrase
    for pattern, replacement in _REWRITES:
        rewritten = pattern.sub(replacement, rewritten)
    return " ".join(rewritten.split()) or phrase
