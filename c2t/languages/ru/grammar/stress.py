"""Restores the input's stress marks on an inflected form where rules determine the position."""

import re

from c2t.languages.ru.grammar.morphology import MorphologicalParse, get_all_forms, parse_word
from c2t.languages.text import STRESS, WORD, normalize_for_matching, strip_stress

_VOWEL = re.compile("[аеиоуыэюя]")
# Verbs with mobile stress in the past tense: нача́ть, на́чал, начала́.
_MOBILE_STRESS_VERBS = re.compile(
    "(?:в[оз]?|до|за|из|на|о|об|от|пере|по|под|при|про|раз|рас|с|со|у)*о?"
    "(?:быть|брать|взять|врать|гнать|дать|драть|ждать|жить|звать|лгать|лить|мереть|нять|переть"
    "|пить|плыть|рвать|родить|спать|чать)(?:ся)?"
)


def restore_stress(written: str, phrase: str) -> str:
    stressed_words = [word for word in WORD.findall(phrase) if STRESS in word]

    def add_stress_marks(match: re.Match[str]) -> str:
        word = strip_stress(match[0])
        ranked = sorted(
            stressed_words,
            key=lambda candidate: normalize_for_matching(candidate) != normalize_for_matching(word),
        )
        stress_indices = next(
            filter(None, (_find_stress_indices(word, candidate) for candidate in ranked)), []
        )
        return "".join(
            char + STRESS * (index in stress_indices and char != "ё")
            for index, char in enumerate(word)
        )

    return WORD.sub(add_stress_marks, written) if stressed_words else written


def _find_stress_indices(word: str, original: str) -> list[int]:
    """Return the certain stress indices in `word`. Empty unless it is a form of `original`."""
    stress_indices = [
        match.start() - 1 - mark_index
        for mark_index, match in enumerate(re.finditer(STRESS, original))
    ]
    word, original = normalize_for_matching(word), normalize_for_matching(original)
    if word == original:
        return stress_indices
    source_parses = [
        parse
        for parse in parse_word(original)
        if parse.tags & {"nomn", "INFN"} and word in get_all_forms(parse)
    ]
    if not source_parses or len(stress_indices) > 1:
        return []
    [index] = stress_indices
    forms = [parse for parse in parse_word(word) if parse.lemma == source_parses[0].lemma]
    is_final_stress = not _VOWEL.search(original.removesuffix("ся"), index + 1)
    if source_parses[0].is_modifier and all(form.is_modifier for form in forms):
        is_fixed = "Apro" not in source_parses[0].tags
    elif "INFN" in source_parses[0].tags:
        is_fixed = _has_fixed_verb_stress(original, word, is_final_stress, forms)
    else:
        is_fixed = "NOUN" in source_parses[0].tags and _has_fixed_noun_stress(
            original, is_final_stress, source_parses[0], forms
        )
    # A stressed suffix vowel may change with the case, but a stem vowel must be identical.
    has_same_prefix = word[:index] == original[:index] and _VOWEL.match(word, index)
    return (
        [index]
        if is_fixed
        and has_same_prefix
        and (word[index] == original[index] or "INFN" not in source_parses[0].tags)
        else []
    )


def _has_fixed_verb_stress(
    original: str, word: str, is_final_stress: bool, forms: list[MorphologicalParse]
) -> bool:
    if not is_final_stress:  # non-final stress is fixed: де́лать, вы́йти
        return True
    infinitive = re.fullmatch("(.*[аеиоуыя])ть(?:ся)?", original)
    if not infinitive or _MOBILE_STRESS_VERBS.fullmatch(original):
        return False
    # Чита́л and чита́ет retain the infinitive's stressed vowel. Де́ржат matches it only in
    # spelling.
    return all("VERB" in form.tags for form in forms) and bool(
        re.match(f"{infinitive[1]}[леюй]", word)
    )


def _has_fixed_noun_stress(
    original: str,
    is_final_stress: bool,
    source_parse: MorphologicalParse,
    forms: list[MorphologicalParse],
) -> bool:
    """Return whether the noun's stress position is the same in all of `forms`.

    Stem stress is fixed in the singular (го́род, го́роду). Final-syllable stress is not
    predictable: сто́л and до́м decline differently.
    """
    if "plur" in source_parse.tags or any("loc2" in form.tags for form in forms):
        return False
    singular = [form for form in forms if "sing" in form.tags]
    # Окно́, окну́ and рука́, руке́ retain final stress, but ру́ку and ру́ки do not.
    if is_final_stress:
        return (
            original[-1] in "аяое"
            and singular == forms
            and all("accs" not in f.tags for f in forms)
        )
    # Го́рода and города́ are homographs, whereas кни́ги has the same stress in both numbers.
    return bool(singular) and (singular == forms or original[-1] in "ая")
