"""Russian morphological analysis and inflection. Tags are pymorphy3 grammemes."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from c2t.languages.text import normalize_for_matching, to_word_set

Parse = Any  # pymorphy3 has no type annotations.
Tags = frozenset[str]

CASES = ("nomn", "accs", "gent", "datv", "ablt", "loct", "loc2")
NUMBERS = to_word_set("sing plur")
GENDERS = to_word_set("masc femn neut")
NAME_TAGS = to_word_set("Name Surn Patr Geox Orgn Trad")
MODIFIERS = to_word_set("ADJF PRTF")

_NON_WORD_TAGS = to_word_set("Abbr Init Erro Dist Hypo")
_NONSTANDARD_TAGS = to_word_set("Infr Slng Arch Litr V-oy V-ey V-ej V-bi V-sh gen2 acc2 voct")
_CASE_ALIASES = {"gen2": "gent", "acc2": "accs"}
# Tags that separate the words in one lexeme: «лучший» is under «хороший», «спящий» under «спать».
_SUBLEXEME_TAGS = to_word_set("NOUN ADJF PRTF ADJS NUMR NPRO Supr actv pssv past pres")
# Rare lemmas that share the forms «большая», «меньшая» and «старшая» with common ones.
_RARE_HOMONYMS = to_word_set("больший меньшой старшой")
_FIXED_FIRST_PARTS = to_word_set(
    "чудо горе царь генерал премьер мастер шеф медиа альфа бета гамма спа йога фан топ бой"
)
_DECLINED_FIRST_PARTS = to_word_set("ковер кресло диван вагон город дом музей корабль меч платье")


@dataclass(frozen=True, slots=True)
class MorphologicalParse:
    """One morphological analysis of a word."""

    tags: Tags
    parts: tuple[Parse | str, ...]
    """The components of a hyphenated word. A `str` component does not inflect."""
    lemma: str = ""
    lemma_probability: float = 1.0
    """Probability that the word is any form of `lemma`."""
    is_known: bool = True
    """If False, the forms are predicted, and are used for matching but not for generation."""

    probability: float = 1.0
    """Probability of this exact parse."""

    @property
    def is_modifier(self) -> bool:
        return bool(self.tags & MODIFIERS)


@cache
def _get_analyzer() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()


@lru_cache(maxsize=20_000)
def get_headwords(word: str) -> frozenset[str]:
    """Return the lemmas of the parses of `word` that score at least half as much as the best."""
    parses = _get_analyzer().parse(word)
    return frozenset(
        normalize_for_matching(parse.normal_form)
        for parse in parses
        if parse.score >= parses[0].score / 2
    )


@lru_cache(maxsize=20_000)
def get_lemmas(word: str) -> frozenset[str]:
    """Return all possible lemmas of `word`. Abbreviation and initial parses are a fallback."""
    parses = _get_analyzer().parse(word.lower())
    parses = [parse for parse in parses if not {"Abbr", "Init"} & parse.tag.grammemes] or parses
    return frozenset(
        {
            normalize_for_matching(word),
            *(normalize_for_matching(parse.normal_form) for parse in parses),
        }
    )


@lru_cache(maxsize=20_000)
def parse_word(word: str) -> tuple[MorphologicalParse, ...]:
    """Return the parses of `word`, most probable first.

    A lowercase word is parsed as a name only if it has no other parse.
    """
    parses = _get_analyzer().parse(word.lower())
    if "-" in word and not parses[0].is_known and (compound := _parse_compound_noun(word)):
        return compound
    for excluded_tags in (_NON_WORD_TAGS | {"voct"}, NAME_TAGS if word.islower() else frozenset()):
        parses = [parse for parse in parses if not excluded_tags & parse.tag.grammemes] or parses

    def get_lexeme_key(parse: Parse) -> tuple[str, str, bool]:
        animacy = parse.tag.animacy if parse.tag.POS == "NOUN" else ""
        return parse.normal_form, f"{parse.tag.POS} {animacy}", "impr" in parse.tag.grammemes

    weights: Counter[object] = Counter()
    for parse in parses:
        weights[get_lexeme_key(parse)] += parse.score / (
            2 if parse.normal_form in _RARE_HOMONYMS else 1
        )
    total = sum(weights.values()) or 1
    analyses = [
        MorphologicalParse(
            frozenset(_CASE_ALIASES.get(tag, tag) for tag in parse.tag.grammemes),
            (parse,),
            normalize_for_matching(parse.normal_form),
            weights[get_lexeme_key(parse)] / total,
            parse.is_known,
            parse.score,
        )
        for parse in parses
    ]
    return tuple(sorted(analyses, key=lambda analysis: -analysis.lemma_probability))


def _parse_compound_noun(word: str) -> tuple[MorphologicalParse, ...]:
    """Parse a hyphenated noun. Both parts decline in «ковёр-самолёт», one in «чудо-печка»."""
    first, last = word.rsplit("-", 1)
    last_parses = [analysis for analysis in parse_word(last) if "NOUN" in analysis.tags]
    if not last_parses or last_parses[0] != parse_word(last)[0]:
        return ()
    first_parses = [
        analysis for analysis in parse_word(first) if "NOUN" in analysis.tags and analysis.is_known
    ]
    first_declines = first_parses and (
        first_parses[0].lemma in _DECLINED_FIRST_PARTS
        or "anim" in first_parses[0].tags
        or first_parses[0].lemma[-1] in "ая"
    )
    agreement_tags = NUMBERS | {*CASES}
    declined_parses = tuple(
        MorphologicalParse(
            left.tags,
            left.parts + right.parts,
            f"{left.lemma}-{right.lemma}",
            right.lemma_probability,
            right.is_known,
        )
        for left in first_parses
        for right in last_parses
        if first_declines and normalize_for_matching(first) not in _FIXED_FIRST_PARTS
        if left.tags & agreement_tags == right.tags & agreement_tags
    )
    return declined_parses or tuple(
        MorphologicalParse(
            suffix.tags,
            (first.lower(), *suffix.parts),
            f"{normalize_for_matching(first)}-{suffix.lemma}",
            suffix.lemma_probability,
            suffix.is_known,
        )
        for suffix in last_parses
    )


def has_parse(word: str, *tags: str) -> bool:
    """Return whether any parse of `word` has all of `tags`."""
    return any(analysis.tags.issuperset(tags) for analysis in parse_word(word))


def get_tag_probability(word: str, *tags: str) -> float:
    """Return the context-free probability that `word` is a form of a lemma with `tags`."""
    lexemes = {(r.lemma, r.lemma_probability) for r in parse_word(word) if r.tags.issuperset(tags)}
    return sum(weight for _, weight in lexemes)


def is_competing_noun(candidate: MorphologicalParse, best: MorphologicalParse) -> bool:
    """Return whether `candidate` is another noun in the same form, as probable as `best`."""
    return (
        "NOUN" in candidate.tags & best.tags
        and best.tags & (NUMBERS | {*CASES}) <= candidate.tags
        and candidate.lemma != best.lemma
        and not candidate.tags & NAME_TAGS
        and candidate.probability >= best.probability
    )


def has_agreement(left: Tags, right: Tags) -> bool:
    """Return whether both tag sets agree in case, number and gender, where both specify them."""
    cases = [
        {tag.replace("loc2", "loct") for tag in tags if tag in CASES} for tags in (left, right)
    ]
    genders = (set(), set()) if "plur" in left | right else (left & GENDERS, right & GENDERS)
    pairs = (cases, (left & NUMBERS, right & NUMBERS), genders)
    return all(
        not left_values or not right_values or left_values & right_values
        for left_values, right_values in pairs
    )


def inflect_word(analysis: MorphologicalParse, target_tags: Tags) -> str | None:
    """Return the form with `target_tags`, or None if modern standard Russian has no such form."""
    parts = [
        part if isinstance(part, str) else _inflect_part(part, target_tags)
        for part in analysis.parts
    ]
    return None if None in parts else "-".join(map(str, parts))


def _inflect_part(parse: Parse, target_tags: Tags) -> str | None:
    source_tags = parse.tag.grammemes
    if not target_tags & {"VERB", "GRND", "INFN"}:
        target_tags |= source_tags & (
            _SUBLEXEME_TAGS | GENDERS if "NOUN" in source_tags else _SUBLEXEME_TAGS
        )
    excluded_tags = (_NONSTANDARD_TAGS | {"Supr"}) - source_tags
    # Only some forms of an adjective or a numeral are marked for animacy.
    if animacy := target_tags & {"anim", "inan"}:
        excluded_tags |= frozenset() if "NOUN" in source_tags else {"anim", "inan"} - animacy
    forms = [
        word
        for word, tags in _get_lexeme_forms(parse)
        if target_tags - animacy <= tags and not tags & excluded_tags
    ]
    if "лет" in forms and parse.normal_form == "год":
        return "лет"
    # «Листья» and «листы» are plurals of one lexeme, so prefer the stem of the input word.
    return min(
        forms,
        key=lambda word: (-_get_common_prefix_length(word, parse.word), len(word)),
        default=None,
    )


def get_all_forms(analysis: MorphologicalParse, tag_filter: Tags = frozenset()) -> frozenset[str]:
    """Return all normalized forms of the word. If `tag_filter` is set, each has one of its tags."""
    if len(analysis.parts) > 1:
        cells = [frozenset({case, number}) for case in CASES for number in NUMBERS]
        return frozenset(
            normalize_for_matching(form) for cell in cells if (form := inflect_word(analysis, cell))
        )
    [parse] = analysis.parts
    if isinstance(parse, str):
        return frozenset({normalize_for_matching(parse)})
    forms = [
        (word, tags)
        for word, tags in _get_lexeme_forms(parse)
        if not tag_filter or tags & tag_filter
    ]
    if analysis.tags & {"ADJF", "ADJS"}:
        forms = [(word, tags) for word, tags in forms if word[0] == parse.word[0]]
    elif "PRTF" in analysis.tags:
        forms = [
            (word, tags)
            for word, tags in forms
            if analysis.tags & _SUBLEXEME_TAGS - MODIFIERS <= tags
        ]
    # A plural stays plural: «очки» and «часы» do not match «очко» and «час».
    elif {"NOUN", "plur"} <= analysis.tags:
        plural_forms = {inflect_word(analysis, frozenset({"plur", case})) for case in CASES}
        forms = [(word, tags) for word, tags in forms if word in plural_forms or word == "годов"]
    return frozenset(normalize_for_matching(word) for word, _ in forms)


@lru_cache(maxsize=2_000)
def _get_lexeme_forms(parse: Parse) -> list[tuple[str, Tags]]:
    forms = ((form.word, frozenset(form.tag.grammemes)) for form in parse.lexeme)
    return [(word, tags) for word, tags in forms if not tags & _NON_WORD_TAGS - parse.tag.grammemes]


def _get_common_prefix_length(left: str, right: str) -> int:
    """Return the length of the common prefix of `left` and `right`, after normalization."""
    return sum(
        takewhile(
            bool, map(str.__eq__, normalize_for_matching(left), normalize_for_matching(right))
        )
    )


def copy_orthography(original: str, word: str) -> str:
    """Return `word` with the letter case of `original`, and with ё only if `original` has it."""
    if "ё" not in original.lower():
        word = word.replace("ё", "е")
    if original.count("-") == word.count("-") > 0:
        return "-".join(map(copy_orthography, original.split("-"), word.split("-")))
    # Acronyms stay uppercase: «МГУ» is unchanged, and «ТЮЗ» becomes «ТЮЗА».
    if original.isupper() and len(original) > 1:
        return word.upper()
    return word.capitalize() if original[:1].isupper() else word
