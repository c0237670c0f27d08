"""Builds the patterns that match inflected forms of a Russian phrase."""

from collections.abc import Iterator, Sequence
from functools import partial

from c2t.languages.pattern import Gap, PatternElement, PhrasePattern, Words
from c2t.languages.ru.grammar.morphology import (
    NAME_TAGS,
    NUMBERS,
    MorphologicalParse,
    Tags,
    get_all_forms,
    get_tag_probability,
    has_parse,
    is_competing_noun,
    parse_word,
)
from c2t.languages.ru.grammar.placeholders import PLACEHOLDER_GAP
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES
from c2t.languages.ru.grammar.syntax import find_predicative_adjective, parse_structures
from c2t.languages.text import normalize_for_matching, to_word_set

_FUNCTION_WORDS = to_word_set("PREP CONJ PRCL NPRO NUMR Apro")


def _has_no_governing_word(words: Words) -> bool:
    """Return whether `words` are pronouns, adverbs or adjectives, which cannot govern an object."""
    if len(words) > 1 and words[0] in GOVERNED_CASES:
        return bool(parse_word(words[1])[0].tags & {"NPRO", "PRCL"}) and _has_no_governing_word(
            words[2:]
        )
    return all(parse_word(word)[0].tags & {"NPRO", "ADVB", "ADJF"} for word in words)


_ADJECTIVE_GAP = Gap(
    lambda words: any(parse.is_modifier for parse in parse_word(words[0])), max_words=1
)
_LIGHT_WORDS_GAP = Gap(_has_no_governing_word, max_words=3)


def build_patterns(tokens: Sequence[str | PatternElement]) -> Iterator[PhrasePattern]:
    words = tuple(token if isinstance(token, str) else "" for token in tokens)
    # A single numeral declines: «до семи».
    if len(words) == 1 and "NUMR" in (parse := parse_word(words[0])[0]).tags:
        yield PhrasePattern((get_all_forms(parse),))
    for structure in parse_structures(words):
        elements = [
            frozenset({normalize_for_matching(token)}) if isinstance(token, str) else token
            for token in tokens
        ]
        inflected_parses = structure.heads | {
            index: parse for index, (parse, _) in structure.modifiers.items()
        }
        for index, parse in inflected_parses.items():
            tag_filter = (
                to_word_set("VERB ADJS PRTS") if structure.kind == "clause" else frozenset()
            )
            elements[index] = _get_homonym_forms(words[index], parse, tag_filter) | {
                normalize_for_matching(words[index])
            }
        # In «пять котов» the plural is due to the numeral, so any number matches.
        if structure.kind == "counted":
            index = max(structure.heads)
            elements[index] = get_all_forms(structure.heads[index]) | {
                normalize_for_matching(words[index])
            }
        if structure.kind == "verb":
            if (
                normalize_for_matching(words[0]) == "быть" and len(words) > 2 and words[1]
            ):  # omitted copula: «она в восторге»
                yield PhrasePattern(tuple(elements[1:]))
            elements = _relax_object_elements(words, elements, max(structure.heads))
            if len(words) == 2 and 0 in structure.heads:  # inverted word order: «уроки делал»
                yield PhrasePattern((elements[-1], elements[0]))
        is_single_word = len(words) == 1 and structure.heads
        yield PhrasePattern(
            tuple(elements),
            partial(_is_lemma_occurrence, structure.head) if is_single_word else None,
        )


def _get_homonym_forms(word: str, parse: MorphologicalParse, tag_filter: Tags) -> frozenset[str]:
    """Return the forms of `parse` and of each homonym of `word` with the same lemma.

    An equally probable noun with another lemma counts too: «носки» is «носка» or «носок».
    """
    shared_tags = parse.tags & (NUMBERS | {"nomn"})
    homonyms = [
        candidate
        for candidate in parse_word(word)
        if (candidate.lemma == parse.lemma or is_competing_noun(candidate, parse))
        and shared_tags <= candidate.tags
    ]
    return frozenset().union(
        *(get_all_forms(homonym, tag_filter) for homonym in (parse, *homonyms))
    )


def _relax_object_elements(
    words: Sequence[str], elements: list[PatternElement], verb_index: int
) -> list[PatternElement]:
    """Allow gaps and case changes after the verb at `verb_index`.

    «Принять решение» then matches «принял важное решение» and «не принял решения».
    """
    relaxed = elements[: verb_index + 1]
    is_governed = False
    for index in range(verb_index + 1, len(words)):
        word, element = words[index], elements[index]
        if index == verb_index + 1 and word:
            relaxed.append(
                PLACEHOLDER_GAP
                if normalize_for_matching(word) in GOVERNED_CASES
                else _LIGHT_WORDS_GAP
            )
        elif (
            word
            and normalize_for_matching(words[index - 1]) in GOVERNED_CASES
            and has_parse(word, "NOUN")
        ):
            relaxed.append(_ADJECTIVE_GAP)
        is_governed = is_governed or normalize_for_matching(word) in GOVERNED_CASES
        if index == len(words) - 1 and (adjective := find_predicative_adjective(words)):
            element = get_all_forms(adjective)
        elif (
            word
            and not is_governed
            and (accusatives := [parse for parse in parse_word(word) if "accs" in parse.tags])
        ):
            element = get_all_forms(accusatives[0], to_word_set("accs gent gen2")) | {
                normalize_for_matching(word)
            }
        relaxed.append(element)
    return relaxed


def _is_lemma_occurrence(target: MorphologicalParse, words: Words, index: int, _: int) -> bool:
    """Return whether `words[index]` is a form of the lemma of `target`, and not a homograph.

    «Стали» is not «сталь» in «они стали», and «мыло» is not «мыть» in «душистое мыло».
    """
    best_parse = parse_word(words[index])[0]
    if best_parse.lemma == target.lemma or target.tags & NAME_TAGS:
        return True
    # A function word does not match a homograph: «три» is not a form of «тереть».
    if best_parse.tags & _FUNCTION_WORDS and "Apro" not in target.tags:
        return any(
            parse.lemma == target.lemma
            and "impr" not in parse.tags
            and parse.lemma_probability > 0.05
            for parse in parse_word(words[index])
        )
    previous = words[index - 1] if index else "."
    expects_noun = previous in GOVERNED_CASES or parse_word(previous)[0].is_modifier
    if target.tags & {"INFN", "VERB"}:
        return not (expects_noun and "NOUN" in best_parse.tags)
    return (
        expects_noun
        or get_tag_probability(words[index], "VERB") < 0.9
        or get_tag_probability(previous, "NOUN", "inan") > 0.5
    )
