"""Recognition and declension of Russian character names."""

import re
from collections.abc import Sequence

from c2t.languages.ru.grammar.morphology import get_tag_probability, has_parse, parse_word
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES

_CASES = ("nomn", "gent", "datv", "accs", "ablt", "loct")
_MIN_NAME_PROBABILITY = 0.3
# Names are declined by rule, because the dictionary lacks many, or has them only as common nouns.
# Each pattern splits a nominative into its stem and ending. The endings are in `_CASES[1:]` order.
_DECLENSIONS = {
    r"(.+и)я": "и и ю ей и",
    r"(.+)я": "и е ю ей е",
    r"(.+[жшчщ])а": "и е у ей е",
    r"(.+[гкх])а": "и е у ой е",
    r"(.+[^аеиоуэюя])а": "ы е у ой е",
    r"(.+и)й": "я ю я ем и",
    r"(.+(?<!ул)(?<!ел)(?<!ов))[йь]": "я ю я ем е",
    r"(.+[жшчщц])": "а у а ем е",
    r"(.+[бвгдзклмнпрстфх])": "а у а ом е",
}
_IRREGULAR_STEMS = {"Павел": "Павл", "Лев": "Льв", "Пётр": "Петр"}
_FLEETING_VOWEL = re.compile("(?<=[жшч])о(?=к$)")
_OBLIQUE_ENDING = re.compile("(?:ой|ей|ом|ем|[аяыиеую])$")


def is_character_name(word: str, *, is_sentence_start: bool) -> bool:
    word = word.lower()
    if get_tag_probability(word, "Name") >= _MIN_NAME_PROBABILITY:
        return True
    if is_sentence_start:
        return has_parse(word, "Name") and not has_parse(word, "inan") and len(word) > 3
    return has_parse(word, "NOUN") and not has_parse(word, "Geox")


def get_name_forms(name: str) -> dict[str, str]:
    """Return the forms of the nominative `name` by case. They are equal if it is indeclinable."""
    stem = _IRREGULAR_STEMS.get(name) or _FLEETING_VOWEL.sub("", name)
    for pattern, endings in _DECLENSIONS.items():
        if re.match("[А-ЯЁ]", name) and (match := re.fullmatch(pattern, stem)):
            forms = [name, *(match[1] + ending for ending in endings.split())]
            return dict(zip(_CASES, forms, strict=True))
    return dict.fromkeys(_CASES, name)


def get_base_name(word: str, text: str) -> str:
    """Return the nominative of the name `word`. Its other forms in `text` resolve an ambiguity."""
    stem, words = _OBLIQUE_ENDING.sub("", word), set(re.findall(r"\b[А-ЯЁ]\w+", text))
    parses = parse_word(word.lower())
    known_names = {item.lemma.title() for item in parses if item.is_known and "Name" in item.tags}
    derived = [stem + ending for ending in ("а", "я", "", "й", "ь")]
    is_oblique = word.endswith(("у", "ю", "ы", "ой"))
    candidates = [
        candidate
        for candidate in (*([] if is_oblique else [word]), *derived, *sorted(words), word)
        if word in get_name_forms(candidate).values()
    ]
    return max(
        candidates,
        key=lambda name: (
            len({*get_name_forms(name).values()} & (words | {word})),
            name.replace("ё", "е") in {known.replace("ё", "е") for known in known_names},
            name in words and name != word,
        ),
    )


def select_case(cases: Sequence[str], previous_word: str) -> str:
    """Return the case that `previous_word` governs, or else the most frequent of `cases`."""
    if governed_cases := GOVERNED_CASES.get(previous_word):
        preferred = [case for case in _CASES if case in governed_cases]
    elif previous_word and "NOUN" in parse_word(previous_word)[0].tags:
        preferred = ["nomn", "gent"]
    else:
        preferred = ["nomn", "accs"]
    return next((case for case in preferred if case in cases), cases[0])
