"""Parses the structure of a Russian phrase to determine which words inflect together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from c2t.languages.ru.grammar.morphology import (
    CASES,
    GENDERS,
    NAME_TAGS,
    NUMBERS,
    MorphologicalParse,
    get_tag_probability,
    has_agreement,
    has_parse,
    parse_word,
)
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES
from c2t.languages.text import normalize_for_matching, to_word_set

INTENSIFIERS = to_word_set("очень слишком совсем весьма довольно почти более менее не")
_COORDINATORS = to_word_set("и или да но ,")
_SUBORDINATOR = re.compile("котор|(?:где|что|куда|когда|чтобы|как|если)$")
_TAKES_SINGULAR = re.compile(r"дв[ае]|три|четыре|об[ае]|(?:\d*[^1])?[234]")

PhraseType = Literal["noun", "counted", "adjective", "verb", "clause", "other"]


@dataclass(frozen=True)
class PhraseStructure:
    kind: PhraseType
    heads: dict[int, MorphologicalParse] = field(default_factory=dict)
    """Parses of the words that inflect, by word index. The first is the syntactic head."""
    modifiers: dict[int, tuple[MorphologicalParse, MorphologicalParse]] = field(
        default_factory=dict
    )
    """(modifier parse, noun parse) for each word that agrees with a noun, by word index."""

    @property
    def head(self) -> MorphologicalParse:
        return next(iter(self.heads.values()))


@lru_cache(maxsize=2_000)
def parse_structures(words: tuple[str, ...]) -> tuple[PhraseStructure, ...]:
    """Return the structures of `words`, most probable first: «печь» is a noun and a verb.

    An empty string in `words` represents a placeholder.
    """
    if verbs := _find_predicates(words):
        return (_parse_predicate_phrase(words, verbs),)
    if "—" in words or "–" in words:  # «Время — деньги» is a clause, but «Москва — Петушки» is not.
        return (PhraseStructure("other" if words[-1].istitle() else "clause"),)
    nouns = list(parse_noun_phrases(words))
    # Prefer a nominative unless its lemma is far rarer: «стола» is a form of «стол», not a garment.
    best_noun = max(nouns, key=_get_head_probability, default=None)
    min_probability = _get_head_probability(best_noun) / 5 if best_noun else 0
    nominatives = (
        noun
        for noun in nouns
        if "nomn" in noun.head.tags and _get_head_probability(noun) >= min_probability
    )
    nominal = next(nominatives, best_noun)
    if nominal and not nominal.modifiers and _is_rare_noun(words[min(nominal.heads)], nominal.head):
        nominal = None
    candidates = [_parse_infinitive_phrase(words), _parse_numeral_phrase(words) or nominal]
    if not nominal or (
        not nominal.modifiers and nominal.head.tags & (GENDERS | NAME_TAGS) == {"masc"}
    ):
        # «Учёный» and «русский» are both nouns and adjectives.
        candidates.append(_parse_adjective_phrase(words))
    structures = sorted(
        filter(None, candidates), key=lambda structure: -structure.head.lemma_probability
    )
    return tuple(structures) or (PhraseStructure("other"),)


def _get_head_probability(structure: PhraseStructure) -> float:
    """Return the probability of the head's lemma, or of its exact parse for a surname.

    Masculine and feminine surnames share a lemma, so the lemma cannot disambiguate «Ленина».
    """
    return (
        structure.head.probability
        if "Surn" in structure.head.tags
        else structure.head.lemma_probability
    )


def _is_rare_noun(word: str, noun: MorphologicalParse) -> bool:
    """Return whether `word` is rarely a noun: true for «знать» and «утром», false for «пила»."""
    if "nomn" in noun.tags:
        return get_tag_probability(word, "NOUN") < 0.1 and not has_parse(word, "VERB")
    return get_tag_probability(word, "NOUN") < 0.5 and not has_parse(word, "VERB")


def _get_parses_with_tags(word: str, *tags: str) -> list[MorphologicalParse]:
    return [parse for parse in parse_word(word) if parse.tags.issuperset(tags)] if word else []


def _get_modifier_parses(word: str) -> list[MorphologicalParse]:
    return [parse for parse in _get_parses_with_tags(word) if parse.is_modifier]


def parse_noun_phrases(words: Sequence[str], start: int = 0) -> Iterator[PhraseStructure]:
    """Yield each parse of `words[start:]` as modifiers followed by a noun."""
    end = start
    while end + 1 < len(words) and (
        _get_modifier_parses(words[end])
        or normalize_for_matching(words[end]) in INTENSIFIERS
        or (end > start and words[end] in _COORDINATORS)
    ):
        end += 1
    # In «русский язык» the first word can be a noun too, but the later one is the head.
    for index in range(end, start - 1, -1):
        has_match = False
        for noun in _get_noun_parses(words, start, index):
            pairs = {
                word_index: next(
                    (
                        candidate
                        for candidate in _get_modifier_parses(words[word_index])
                        if has_agreement(candidate.tags, noun.tags)
                    ),
                    None,
                )
                for word_index in range(start, index)
                if _get_modifier_parses(words[word_index])
            }
            modifiers = {word_index: (parse, noun) for word_index, parse in pairs.items() if parse}
            if len(modifiers) == len(pairs):
                has_match = True
                yield _add_agreeing_words(words, PhraseStructure("noun", {index: noun}, modifiers))
        if has_match:
            return


def _get_noun_parses(words: Sequence[str], start: int, index: int) -> list[MorphologicalParse]:
    if index > start and re.fullmatch(
        "[a-z][a-z0-9-]*", normalize_for_matching(words[index])
    ):  # an indeclinable head noun: «новый iPhone»
        tag_sets = [
            parse.tags & GENDERS.union(NUMBERS, CASES)
            for parse in _get_modifier_parses(words[index - 1])
        ]
        return [MorphologicalParse(tags | {"NOUN", "inan"}, (words[index],)) for tags in tag_sets]
    # «Критики» is most probably the genitive of «критика», but as a nominative its lemma is
    # «критик».
    nouns = _get_parses_with_tags(words[index], "NOUN")
    nominatives = [noun for noun in nouns if "nomn" in noun.tags]
    return sorted(
        nouns,
        key=lambda n: -sum(parse.probability for parse in nominatives if parse.lemma == n.lemma),
    )


def _add_agreeing_words(words: Sequence[str], structure: PhraseStructure) -> PhraseStructure:
    """Add the words that decline with the noun: «дядя Фёдор», «кот учёный», «кот и пёс»."""
    [(index, noun)] = structure.heads.items()
    heads, modifiers = dict(structure.heads), dict(structure.modifiers)
    if "nomn" not in noun.tags:
        return structure
    while (index := index + 1) < len(words):
        word, after = words[index], words[index + 1] if index + 1 < len(words) else ""
        agreeing = [
            parse for parse in _get_modifier_parses(word) if has_agreement(parse.tags, noun.tags)
        ]
        appositive = _parse_appositive(word, noun)
        has_own_noun = _get_parses_with_tags(after, "NOUN") and words[index - 1] != ","
        if agreeing and not has_own_noun and not (appositive and appositive.tags & NAME_TAGS):
            modifiers[index] = (agreeing[0], noun)
        elif appositive and index - 1 in heads:
            heads[index] = appositive
        elif not (word == "," and _get_parses_with_tags(after, "PRTF")):
            break
    for word_index in range(index, len(words) - 1):
        if (
            words[word_index] in ("«", '"')
            or normalize_for_matching(words[word_index]) in GOVERNED_CASES
        ):
            break
        others = (
            parse_noun_phrases(words, word_index + 1) if words[word_index] in _COORDINATORS else ()
        )
        other = next((other for other in others if "nomn" in other.head.tags), None)
        if other:
            if word_index > index and has_parse(words[min(other.heads)], "gent"):
                break  # the conjunct is part of a genitive: «запах сена и травы»
            return PhraseStructure("noun", heads | other.heads, modifiers | other.modifiers)
    return PhraseStructure("noun", heads, modifiers)


def _parse_appositive(word: str, noun: MorphologicalParse) -> MorphologicalParse | None:
    nouns = [
        parse
        for parse in _get_parses_with_tags(word, "NOUN", "nomn")
        if parse.tags & NUMBERS == noun.tags & NUMBERS
    ]
    if word.istitle() and "anim" in noun.tags:
        # «Мороз» can be an indeclinable feminine surname, but after «Дед» it declines.
        agreeing = [parse for parse in nouns if has_agreement(parse.tags, noun.tags)]
        names = sorted(agreeing, key=lambda parse: ("Fixd" in parse.tags, "anim" not in parse.tags))
        if names:
            return replace(names[0], tags=names[0].tags - {"inan"} | {"anim", "Name"})
    return (
        nouns[0]
        if nouns and not has_parse(word, "gent") and get_tag_probability(word, "NOUN") > 0.5
        else None
    )


def _parse_numeral_phrase(words: Sequence[str]) -> PhraseStructure | None:
    """Parse `words` as a numeral phrase, such as «три поросёнка» or «пять рыжих котов»."""
    numerals = _get_parses_with_tags(words[0], "NUMR", "nomn")
    if words[0].isdigit():
        numerals = [MorphologicalParse(to_word_set("NUMR nomn"), (words[0],), is_known=False)]
    if not numerals or get_tag_probability(words[0], "ADVB") > 0.1:
        return None
    number = "sing" if _TAKES_SINGULAR.fullmatch(normalize_for_matching(words[0])) else "plur"
    modifiers: dict[int, MorphologicalParse] = {}
    for index, word in enumerate(words[1:], 1):
        if plural := [
            candidate
            for candidate in _get_modifier_parses(word)
            if "plur" in candidate.tags and index + 1 < len(words)
        ]:
            modifiers[index] = plural[0]
        elif nouns := _get_parses_with_tags(word, "NOUN", "gent", number):
            numeral = replace(numerals[0], lemma_probability=1.0)
            pairs = {word_index: (parse, nouns[0]) for word_index, parse in modifiers.items()}
            return PhraseStructure("counted", {0: numeral, index: nouns[0]}, pairs)
        else:
            break
    return None


def _parse_adjective_phrase(words: Sequence[str]) -> PhraseStructure | None:
    heads: dict[int, MorphologicalParse] = {}
    for index, word in enumerate(words):
        parses = [
            parse for parse in _get_modifier_parses(word) if "nomn" in parse.tags
        ] or _get_modifier_parses(word)
        parses = parses or [
            parse for parse in _get_parses_with_tags(word, "ADJS") if parse.lemma_probability > 0.5
        ]
        if (
            parses
            and get_tag_probability(word, "ADVB") < 0.5
            and (not heads or words[index - 1] in _COORDINATORS)
        ):
            heads[index] = parses[0]
        elif normalize_for_matching(word) not in INTENSIFIERS | _COORDINATORS:
            break
    return PhraseStructure("adjective", heads) if heads else None


def _parse_infinitive_phrase(words: Sequence[str]) -> PhraseStructure | None:
    index = next(
        (index for index, word in enumerate(words) if _get_parses_with_tags(word, "INFN")), None
    )
    if index is None or (
        index and _get_modifier_parses(words[index - 1]) and has_parse(words[index], "NOUN")
    ):
        return None
    # Reject an infinitive that depends on an earlier word: «пора спать», «желание жить».
    for word_index, word in enumerate(words[:index]):
        is_governed = word_index and normalize_for_matching(words[word_index - 1]) in GOVERNED_CASES
        if (
            word
            and not is_governed
            and ((has_parse(word, "PRED") and not has_parse(word, "ADVB")) or _is_subject(word))
        ):
            return None
    heads = {index: _get_parses_with_tags(words[index], "INFN")[0]}
    for word_index in range(index + 2, len(words)):
        if words[word_index - 1] in _COORDINATORS and (
            verbs := _get_parses_with_tags(words[word_index], "INFN")
        ):
            heads[word_index] = verbs[0]
    if (
        len(words) > index + 1 and normalize_for_matching(words[index + 1]) not in GOVERNED_CASES
    ):  # a noun homograph is the verb: «печь пироги»
        heads[index] = replace(heads[index], lemma_probability=1.0)
    return PhraseStructure("verb", heads)


def _is_subject(word: str) -> bool:
    return any(
        parse.tags & {"NOUN", "NPRO"} and parse.lemma_probability > 0.2
        for parse in _get_parses_with_tags(word, "nomn")
    )


def _find_predicates(words: Sequence[str]) -> dict[int, MorphologicalParse]:
    """Return the finite verbs and short forms of the main clause, by word index."""
    predicates = {}
    for index, word in enumerate(words):
        previous = words[index - 1] if index else ""
        if "," in words[max(index - 2, 0) : index] and _SUBORDINATOR.match(
            normalize_for_matching(word)
        ):
            break
        verbs = _get_parses_with_tags(word, "VERB", "indc")
        if (
            verbs
            and get_tag_probability(word, "VERB", "indc") > 0.5
            and not _is_noun_in_context(words, index)
        ):
            predicates[index] = verbs[0]
        elif (
            previous
            and _is_subject(previous)
            and parse_word(word or ".")[0].tags & {"ADJS", "PRTS"}
        ):
            predicates[index] = parse_word(word)[0]
    return predicates


def _is_noun_in_context(words: Sequence[str], index: int) -> bool:
    """Return whether `words[index]` is a noun in context.

    «Стали» is a noun in «из дамасской стали», and a verb in «все стали друзьями».
    """
    nouns = _get_parses_with_tags(words[index], "NOUN")
    if not index:
        return (len(words) == 1 and has_parse(words[0], "NOUN", "nomn", "sing")) or has_parse(
            words[0], "INFN"
        )
    agreeing = [
        parse
        for parse in _get_modifier_parses(words[index - 1])
        for noun in nouns
        if has_agreement(parse.tags, noun.tags)
    ]
    may_be_subject = index + 1 < len(words) and any(
        "nomn" in parse.tags and parse.tags & {"NOUN", "Apro"}
        for parse in _get_parses_with_tags(words[index - 1])
    )
    return bool(nouns and normalize_for_matching(words[index - 1]) in GOVERNED_CASES) or bool(
        agreeing and not may_be_subject
    )


def _parse_predicate_phrase(
    words: Sequence[str], verbs: dict[int, MorphologicalParse]
) -> PhraseStructure:
    """Return a clause if there is a subject («идёт дождь»), else a verb phrase («купил хлеб»)."""
    index, verb = next(iter(verbs.items()))
    if all(
        not word or normalize_for_matching(word) == "не" or get_tag_probability(word, "ADVB") > 0.5
        for word in words[:index]
    ):
        preposition_index = next(
            (
                word_index
                for word_index, word in enumerate(words)
                if normalize_for_matching(word) in GOVERNED_CASES
            ),
            len(words),
        )
        subjects = [word for word in words[index + 1 : preposition_index] if _is_subject(word)]
        if "tran" in verb.tags:
            subjects = [word for word in subjects if not has_parse(word, "accs")]
        if not subjects and len(verbs) == 1 and "," not in words:
            return PhraseStructure("verb", verbs)
    return PhraseStructure("clause", verbs)


def find_predicative_adjective(words: Sequence[str]) -> MorphologicalParse | None:
    """Return the parse of a trailing predicative adjective, as in «стать взрослым», or None."""
    if (
        len(words) < 2
        or any(normalize_for_matching(word) in GOVERNED_CASES for word in words)
        or not words[-1]
    ):
        return None
    adjectives = (
        parse
        for parse in parse_word(words[-1])
        if parse.is_modifier and {"ablt", "masc"} <= parse.tags
    )
    return next(adjectives, None)
