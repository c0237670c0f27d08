"""Normalizes informal stress notation to a combining acute accent: «собáка», «корзи'на»."""

import re

from c2t.languages.ru.grammar.morphology import parse_word
from c2t.languages.text import STRESS, strip_stress

_VOWELS = "аеёиоуыэюя"
_MARKS = "'’`´\u0300"
_WORD_PATTERN = re.compile(rf"[\w{STRESS}{_MARKS}]+")
_STRESS_MARK_PATTERN = re.compile(
    rf"(?<=[{_VOWELS}])[{_MARKS}]|(?<=^[АЕИОУЫЭЮЯ])[{_MARKS}](?=[а-я])"
)
_LEADING_MARK_PATTERN = re.compile(rf"(?<=\w\w)[{_MARKS}]([{_VOWELS}])")
_CAPITAL_VOWEL_PATTERN = re.compile("(?<=[а-яА-Я])[АЕИОУЫЭЮЯ](?=[а-яё]|$)")
_ACCENTED_LETTERS = str.maketrans(
    {
        accented: plain + STRESS
        for accented, plain in zip("áéóýúÁÉÓàèòѐѝ", "аеоуиАЕОаеоеи", strict=True)
    }
    | {"ë": "ё", "Ë": "Ё"}
)
_HOMOGLYPHS = str.maketrans("aeopcxyAEOPCXKMTBH", "аеорсхуАЕОРСХКМТВН")
_MAX_WORD_LENGTH = 40


def normalize_stress(text: str) -> str:
    return _WORD_PATTERN.sub(_normalize_word, text)


def _normalize_word(match: re.Match[str]) -> str:
    word = match[0]
    if len(word) > _MAX_WORD_LENGTH or re.fullmatch("[А-ЯЁ]?[а-яё]*|[^а-яёА-ЯЁ]*", word):
        return word
    is_quoted = word[0] in _MARKS or re.search(
        rf"(?<!\w)[‘{_MARKS}]", match.string[max(match.start() - 60, 0) : match.start()]
    )
    if not is_quoted:
        word = _STRESS_MARK_PATTERN.sub(STRESS, word)
    if not re.search("[a-zA-Z]", word):
        word = word.translate(_ACCENTED_LETTERS)
    # These spellings also occur in names, such as «ВКонтакте», so the dictionary must confirm them.
    candidate = _LEADING_MARK_PATTERN.sub(rf"\1{STRESS}", word)
    candidate = candidate.translate(_ACCENTED_LETTERS).translate(_HOMOGLYPHS)
    if sum(map(str.isupper, candidate[1:])) == 1 and not candidate.isupper():
        candidate = _CAPITAL_VOWEL_PATTERN.sub(lambda vowel: vowel[0].lower() + STRESS, candidate)
    is_word = candidate != word and parse_word(strip_stress(candidate).lower())[0].is_known
    return candidate if is_word else word
