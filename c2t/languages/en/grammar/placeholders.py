"""English placeholders (`sb`, `sth`, `one's`) and the predicates for their substitutions."""

import re

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.words import (
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    MODALS,
    OBJECTS,
    POSSESSIVES,
    PREPOSITIONS,
    PRONOUNS,
    REFLEXIVES,
    SUBJECTS,
)
from c2t.languages.notation import Placeholder
from c2t.languages.pattern import Gap, Words

ABBREVIATION_PATTERN = re.compile(r"(?:sb|smb|sby|sth|smth|sthg|swh)(?:'s)?|one's|oneself")
_NON_OBJECT_WORDS = (
    (AUXILIARIES | CONJUNCTIONS | PREPOSITIONS).union(SUBJECTS) - PRONOUNS - {"of", "and"}
)


def _has_only_words(words: Words) -> bool:
    return all(word[0].isalnum() for word in words)


def is_object(words: Words) -> bool:
    return (
        _has_only_words(words)
        and _NON_OBJECT_WORDS.isdisjoint(words)
        and {words[0], words[-1]}.isdisjoint({"of", "and"})
        and words[-1] not in DETERMINERS
        and (
            len(words) == 1 or words[0] not in PRONOUNS - {"her", "this", "that", "these", "those"}
        )
    )


def _is_possessive(words: Words) -> bool:
    """Return whether `words` is a possessive: "her", "her own", "Tom's", "the boys'"."""
    *rest, last = words
    if last == "'":
        return bool(rest) and rest[-1].endswith("s") and is_object(rest)
    if last.endswith("'s"):
        return is_object(words)
    if rest and (last == "own" or lexicon.has_part_of_speech("adj", last)):
        return _is_possessive(rest)
    return not rest and last in (*POSSESSIVES, "its")


# The `Gap` of an object placeholder may be empty, as in "was taken for granted".
_PERSON = Placeholder("someone", OBJECTS, Gap(is_object))
_SUBJECT = Placeholder(
    "someone", SUBJECTS[:2], Gap(lambda words: words[-1] in SUBJECTS or is_object(words))
)
_THING = Placeholder("something", ("it", "them"), Gap(is_object, max_words=5))
_LOCATION = Placeholder("somewhere", ("there",), Gap(_has_only_words))
_POSSESSIVE = Placeholder("someone's", POSSESSIVES, Gap(_is_possessive, min_words=1))
# The prompt uses "your": a model adapts it to the subject, but copies "one's" verbatim.
_REFLEXIVE_POSSESSIVE = Placeholder("your", POSSESSIVES, _POSSESSIVE.element)
_REFLEXIVE = Placeholder("yourself", REFLEXIVES, frozenset({*REFLEXIVES, "itself", "yourselves"}))
_WILDCARD = Placeholder("…", ("this",), Gap(lambda words: not {*words} & {*".!?…"}, 8, 1))

_ABBREVIATED = {
    **dict.fromkeys(("sb", "smb", "sby", "s.o", "s.b"), _PERSON),
    **dict.fromkeys(("sth", "smth", "sthg", "s.t", "s.th"), _THING),
    **dict.fromkeys(("sb's", "smb's", "sb.'s", "smb.'s", "s.o.'s"), _POSSESSIVE),
    "swh": _LOCATION,
    "one's": _REFLEXIVE_POSSESSIVE,
    "oneself": _REFLEXIVE,
    "…": _WILDCARD,
}
_UNABBREVIATED = {
    **dict.fromkeys(("someone", "somebody"), _PERSON),
    **dict.fromkeys(("someone's", "somebody's"), _POSSESSIVE),
    "something": _THING,
    "somewhere": _LOCATION,
}


def is_placeholder(word: str) -> bool:
    return word.rstrip(".") in _ABBREVIATED or word in _UNABBREVIATED


def parse_placeholder(words: list[str], index: int) -> Placeholder | None:
    word, after = words[index], words[index + 1 : index + 2]
    if (
        word in ("do", "doing")
        and index
        and after
        and after[0].rstrip(".") in ("sth", "smth", "something")
    ):
        is_main_verb = words[:index] == ["to"]
        return None if is_main_verb else Placeholder(word, (word,), Gap(_has_only_words, 1, 1))
    placeholder = _ABBREVIATED.get(word.rstrip("."))
    if placeholder is _PERSON and after and after[0] in MODALS | {"is", "was", "has", "does"}:
        return _SUBJECT
    if word in _UNABBREVIATED:
        # Outside a dictionary entry the word is literal, as in "something blue".
        is_entry = index and (
            lexicon.get_verb_forms(words[0]) or words[0] == "to" or words[index - 1] in PREPOSITIONS
        )
        return _UNABBREVIATED[word] if is_entry else None
    return placeholder
