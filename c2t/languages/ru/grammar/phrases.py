"""Generates the inflected forms of a Russian phrase, and parses a form that occurs in text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from c2t.languages.base import InflectedForm
from c2t.languages.ru.grammar.morphology import (
    CASES,
    GENDERS,
    MODIFIERS,
    NUMBERS,
    MorphologicalParse,
    Tags,
    copy_orthography,
    inflect_word,
    is_competing_noun,
    parse_word,
)
from c2t.languages.ru.grammar.syntax import (
    PhraseStructure,
    find_predicative_adjective,
    parse_noun_phrases,
    parse_structures,
)
from c2t.languages.text import TOKEN, normalize_for_matching, to_word_set

_Replacements = dict[int, str | None]

_AGREEMENTS = [to_word_set(tags) for tags in ("sing masc", "sing femn", "plur", "sing neut")]
_PERSONS = [
    to_word_set(f"{person} {number}")
    for person in ("3per", "1per", "2per")
    for number in ("sing", "plur")
]
_CONJUGATION = [
    frozenset({"INFN"}),
    *(tags | {"VERB", "past"} for tags in _AGREEMENTS),
    *(tags | {"VERB"} for tags in _PERSONS),
    # The dictionary overgenerates imperfective gerunds and participles, so both are omitted.
    to_word_set("GRND perf"),
    *(to_word_set(f"VERB impr excl {number}") for number in ("sing", "plur")),
]
_FEATURES = NUMBERS | GENDERS | {*CASES}
_VERB_FEATURES = _FEATURES | to_word_set("INFN VERB past 1per 2per 3per")


@lru_cache(maxsize=2_000)
def generate_forms(text: str) -> tuple[InflectedForm, ...]:
    """Return the forms of `text`, tagged with the phrase type and with case, person and so on."""
    words = tuple(TOKEN.findall(text))
    forms = []
    for structure in parse_structures(words) if words else ():
        for tags, replacements in _generate_replacements(structure, words):
            if None not in replacements.values():
                forms.append(
                    InflectedForm(_apply_replacements(text, replacements), tags | {structure.kind})
                )
    input_forms = [form for form in forms if form.text == text] or parse_surface_form(text)
    return (*input_forms, *(form for form in forms if form.text != text))


def to_dictionary_form(text: str) -> str:
    """Lemmatize `text`: «купила хлеб» to «купить хлеб», «новую книгу» to «новая книга».

    Returns `text` unchanged if its parse is ambiguous.
    """
    words = tuple(TOKEN.findall(text))
    structure, *others = parse_structures(words) if words else (PhraseStructure("other"),)
    if (
        others
        or not structure.heads
        or not _has_known_parses(structure)
        or {"и", "или", ","} & {*words}
    ):
        return text
    tags, parses = structure.head.tags, parse_word(words[min(structure.heads)])
    if any(
        parse.lemma != structure.head.lemma for parse in parses if parse.lemma_probability > 0.02
    ):
        return text
    replacements: _Replacements = {}
    # Other forms are not lemmatized, because they are often fixed expressions: «спокойной ночи»,
    # «первым делом», «стало быть».
    if structure.kind == "noun" and not any(
        parse.tags & {"nomn", "gent", "ablt"} for parse in parses
    ):
        replacements = _decline_noun_phrase(structure, "nomn")
    elif structure.kind == "adjective" and {"ADJF", "nomn"} <= tags:
        replacements = _inflect_heads(structure, to_word_set("nomn sing masc"))
    elif structure.kind == "verb" and "neut" not in tags:
        replacements = _inflect_heads(structure, to_word_set("INFN"))
    return text if None in replacements.values() else _apply_replacements(text, replacements)


def _apply_replacements(text: str, replacements: _Replacements) -> str:
    tokens = list(TOKEN.finditer(text))
    for index, word in sorted(replacements.items(), reverse=True):
        original = tokens[index][0]
        replacement = (
            original
            if normalize_for_matching(str(word)) == normalize_for_matching(original)
            else copy_orthography(original, str(word))
        )
        text = text[: tokens[index].start()] + replacement + text[tokens[index].end() :]
    return text


def _has_known_parses(structure: PhraseStructure) -> bool:
    parses = [*structure.heads.values(), *(parse for parse, _ in structure.modifiers.values())]
    return all(parse.is_known for parse in parses)


@lru_cache(maxsize=2_000)
def parse_surface_form(text: str) -> tuple[InflectedForm, ...]:
    """Return one tagged form for each parse of `text`, without inflecting it."""
    words = tuple(TOKEN.findall(text))
    if not words or not re.search(
        "[а-я]", normalize_for_matching(words[0])
    ):  # 1984 and iPhone do not decline.
        has_numeral = len(words) > 1 and words[0].isdigit()
        return tuple(
            InflectedForm(text, frozenset({"noun", case}))
            for case in CASES[: 2 if has_numeral else None]
        )
    tags: list[Tags] = []
    for structure in parse_structures(words):
        if structure.kind == "noun":
            tags += [
                phrase.head.tags & _FEATURES | {"noun"} for phrase in parse_noun_phrases(words)
            ]
        elif structure.kind in ("clause", "other"):
            tags.append(frozenset({structure.kind}))
            if structure.kind == "other":  # indeclinable as a phrase: «что-то синее»
                tags += _get_first_word_tags(words[0], "other", to_word_set("NPRO NUMR"))
        else:
            part = structure.head.tags & to_word_set("INFN VERB ADJF ADJS PRTF NUMR")
            head_tag_sets = (
                parse.tags for parse in parse_word(words[min(structure.heads)]) if parse.tags & part
            )
            features = _VERB_FEATURES if structure.kind == "verb" else _FEATURES
            tags += [tag_set & features | {structure.kind} for tag_set in head_tag_sets]
    return tuple(InflectedForm(text, tag_set) for tag_set in dict.fromkeys(tags))


def parse_as_form_of(phrase: str, written: str) -> tuple[InflectedForm, ...]:
    """Return the parses of `written` as a form of `phrase`. Empty if its words do not agree."""
    phrase_words, written_words = tuple(TOKEN.findall(phrase)), TOKEN.findall(written)
    tags: list[Tags] = []
    for structure in parse_structures(phrase_words):
        if structure.kind == "noun":
            senses = _get_probable_senses(phrase_words[min(structure.heads)], structure.head)
            nouns = (candidate.head for candidate in parse_noun_phrases(written_words))
            tags += [
                noun.tags & _FEATURES | {"noun"} for noun in nouns if _get_sense(noun) in senses
            ]
        elif structure.kind == "clause":
            tags.append(frozenset({"clause"}))
        else:
            tags += [form.tags for form in parse_surface_form(written)]
            if structure.kind == "adjective":  # It may also be a noun: «учёная».
                tags += _get_first_word_tags(written_words[0], "adjective", MODIFIERS)
            else:
                tags += _get_first_word_tags(written_words[0], "noun", to_word_set("PRTF NUMR"))
    return tuple(InflectedForm(written, tag_set) for tag_set in tags)


def _get_sense(noun: MorphologicalParse) -> tuple[str, bool]:
    return noun.lemma, "anim" in noun.tags


def _get_probable_senses(word: str, best_parse: MorphologicalParse) -> set[tuple[str, bool]]:
    """Return the probable (lemma, is animate) senses of `word`: «звёзды» is rarely animate."""
    return {_get_sense(best_parse)} | {
        _get_sense(parse)
        for parse in parse_word(word)
        if parse.lemma_probability > 0.3 or is_competing_noun(parse, best_parse)
    }


def _get_first_word_tags(word: str, kind: str, parts: Tags) -> list[Tags]:
    return [parse.tags & _FEATURES | {kind} for parse in parse_word(word) if parse.tags & parts]


def _generate_replacements(
    structure: PhraseStructure, words: Sequence[str]
) -> Iterator[tuple[Tags, _Replacements]]:
    if not _has_known_parses(structure):
        return
    if structure.kind == "noun" and "nomn" in structure.head.tags:
        retained_tags = structure.head.tags & (NUMBERS | GENDERS)
        yield from (
            (retained_tags | {case}, _decline_noun_phrase(structure, case)) for case in CASES
        )
    elif structure.kind == "counted":
        yield from (
            (frozenset({case}), _decline_numeral_phrase(structure, case)) for case in CASES[:-1]
        )
    elif structure.kind == "adjective" and "ADJS" in structure.head.tags:
        yield from ((tags, _inflect_heads(structure, tags)) for tags in _AGREEMENTS)
    elif structure.kind == "adjective":
        for case in ("nomn", "accs", "ablt", "gent", "datv", "loct"):
            for tags in _AGREEMENTS:
                for animacy in ("inan", "anim") if case == "accs" else ("inan",):
                    yield tags | {case}, _inflect_heads(structure, tags | {case, animacy})
    elif structure.kind == "verb":
        for tags in _CONJUGATION:
            # The present tense of «быть» is not in common use, so generate the future.
            is_personal = structure.head.lemma == "быть" and tags - {"VERB"} in _PERSONS
            tense = {"futr"} if is_personal else set()
            yield tags, _inflect_heads(structure, tags | tense) | _inflect_complement(words, tags)


def _inflect_heads(structure: PhraseStructure, tags: Tags) -> _Replacements:
    return {index: inflect_word(parse, tags) for index, parse in structure.heads.items()}


def _decline_noun_phrase(structure: PhraseStructure, case: str) -> _Replacements:
    replacements: _Replacements = {}
    for index, noun in structure.heads.items():
        # The dictionary tags «мороз» as inanimate, but the name «Дед Мороз» is animate.
        is_animate = (
            case == "accs" and {"Name", "masc", "sing"} <= noun.tags and noun.lemma[-1] not in "ая"
        )
        replacements[index] = inflect_word(
            noun, noun.tags & NUMBERS | {"gent" if is_animate else case}
        )
    for index, (modifier, noun) in structure.modifiers.items():
        retained_tags = modifier.tags & (NUMBERS | GENDERS) | noun.tags & {"anim", "inan"}
        replacements[index] = inflect_word(modifier, retained_tags | {case.replace("loc2", "loct")})
    if (
        case == "loc2"
        and isinstance(structure.head.parts[0], str)
        and len(structure.head.parts) == 1
    ):
        return {0: None}
    return replacements


def _decline_numeral_phrase(structure: PhraseStructure, case: str) -> _Replacements:
    (_, numeral), (index, noun) = structure.heads.items()
    is_animate_paucal = "sing" in noun.tags and "anim" in noun.tags
    if case == "nomn" or (case == "accs" and not is_animate_paucal):
        return {}
    plural = frozenset({"plur", case.replace("accs", "gent")})
    replacements = {
        modifier_index: inflect_word(modifier, plural)
        for modifier_index, (modifier, _) in structure.modifiers.items()
    }
    return replacements | {
        0: inflect_word(numeral, numeral.tags & GENDERS | plural - NUMBERS),
        index: inflect_word(noun, plural),
    }


def _inflect_complement(words: Sequence[str], verb: Tags) -> _Replacements:
    """Inflect a predicative adjective to agree with `verb`: «стать взрослым», «стала взрослой»."""
    adjective = find_predicative_adjective(words)
    if not adjective or not verb & {"femn", "neut", "plur"}:
        return {}
    return {len(words) - 1: inflect_word(adjective, verb & (NUMBERS | GENDERS) | {"ablt"})}
