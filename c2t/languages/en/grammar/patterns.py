"""Builds the patterns that match inflected forms of an English phrase."""

from collections.abc import Iterator, Sequence
from functools import partial

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.lexicon import has_part_of_speech
from c2t.languages.en.grammar.placeholders import is_object
from c2t.languages.en.grammar.syntax import PhraseStructure, can_omit_be, parse_structure
from c2t.languages.en.grammar.words import (
    ADVERBS,
    ARTICLES,
    BE,
    CLOSED_CLASS_WORDS,
    DETERMINERS,
    PARTICLES,
    POSSESSIVES,
    PREPOSITIONS,
    PRONOUNS,
    REFLEXIVES,
    SUBJECTS,
)
from c2t.languages.pattern import Gap, PatternElement, PhrasePattern, Words
from c2t.languages.text import normalize_for_matching, to_word_set

_PERSON_VARIANTS = {
    "your": frozenset({*POSSESSIVES, "its"}),
    "yourself": frozenset({*REFLEXIVES, "itself", "yourselves"}),
}
_TENSE_VARIANTS = {
    "can": to_word_set("can could"),
    "can't": to_word_set("can't cannot couldn't"),
    "is": to_word_set("is was"),
    "are": to_word_set("are were"),
}
_OBJECT_DETERMINERS = DETERMINERS | to_word_set("her this that these those some all both")
_BE_CONTRACTIONS = to_word_set("i'm you're we're they're he's she's it's")


def _is_manner_adverb(word: str) -> bool:
    return word in ("well", "very", "hard") or (
        word.endswith("ly") and has_part_of_speech("adv", word)
    )


def _is_short_object(words: Words) -> bool:
    if len(words) > 1:
        return is_object(words) and words[0] in _OBJECT_DETERMINERS and "and" not in words
    [word] = words
    is_noun = (
        word not in CLOSED_CLASS_WORDS
        and not has_part_of_speech("adv", word)
        and not has_part_of_speech("verb", word)
    )
    return word in PRONOUNS or (word.isalpha() and is_noun)


_ADJECTIVE_GAP = Gap(
    lambda words: has_part_of_speech("adj", words[0]) or words[0] == "no", max_words=1
)
_POSSESSIVE_GAP = Gap(lambda words: words[0] in POSSESSIVES, max_words=1)
_ADVERB_GAP = Gap(
    lambda words: all(word in ADVERBS or has_part_of_speech("adv", word) for word in words),
    max_words=2,
)
_MANNER_GAP = Gap(lambda words: all(map(_is_manner_adverb, words)), max_words=2)
_OBJECT_GAP = Gap(_is_short_object, max_words=3, min_words=1)


def build_patterns(tokens: Sequence[str | PatternElement]) -> Iterator[PhrasePattern]:
    words = [normalize_for_matching(token) if isinstance(token, str) else "" for token in tokens]
    structure = parse_structure(words)
    elements = [
        _build_element(words, index) if isinstance(token, str) else token
        for index, token in enumerate(tokens)
    ]
    yield PhrasePattern(tuple(elements))
    if words[0] == "it's":
        yield PhrasePattern((to_word_set("it"), _TENSE_VARIANTS["is"], *elements[1:]))
    if structure.noun_index is not None and words[structure.noun_index]:
        yield from _build_noun_patterns(
            words, elements, structure.start_index, structure.noun_index
        )
    if structure.verbs:
        yield from _build_verb_patterns(words, elements, structure)


def _build_element(words: Words, index: int) -> PatternElement:
    """Return the accepted forms of `words[index]`.

    A generic "you" in an idiom matches any person: "on your own", "more than you can chew".
    """
    word = words[index]
    if index and word in _PERSON_VARIANTS:
        return _PERSON_VARIANTS[word]
    if index and words[index : index + 2] == ["you", "can"]:
        return frozenset(SUBJECTS)
    is_verb = word in _TENSE_VARIANTS and len(words) > 1 and words[index - 1] not in DETERMINERS
    return (
        _TENSE_VARIANTS[word]
        if is_verb and words[index + 1 :][:1] not in ([], ["of"])
        else frozenset({word})
    )


def _build_noun_patterns(
    words: Words, elements: list[PatternElement], first: int, index: int
) -> Iterator[PhrasePattern]:
    head = words[index]
    forms = {head, *lexicon.get_plurals(head)}
    if index == len(words) - 1:
        forms |= {f"{form}'s" for form in forms} | {*lexicon.get_comparison_forms(head)}
    if len(words) == 1 and len(head) > 3:  # The lexicon lacks some verbs, such as "text".
        regular_forms = lexicon.conjugate_regular_verb(head)
        forms |= {
            form for form in regular_forms.past + regular_forms.ing if not lexicon.is_known(form)
        }
    inflected = (*elements[:index], frozenset(forms), *elements[index + 1 :])
    yield PhrasePattern(inflected)
    yield PhrasePattern(inflected[first:])
    # Hyphenation is ignored: "ice cream" matches "ice-cream" and vice versa.
    if len(words) == 2 and index == 1 and not first:
        yield PhrasePattern((frozenset(f"{words[0]}-{form}" for form in forms),))
    if len(words) == 1 and len(head.split("-")) > 1:
        yield PhrasePattern(tuple(map(to_word_set, head.split("-"))))


def _build_verb_patterns(
    all_words: Words, elements: list[PatternElement], structure: PhraseStructure
) -> Iterator[PhrasePattern]:
    forms = {
        index: frozenset(form for spellings in verb for form in spellings)
        for index, verb in structure.verbs.items()
    }
    words, verb_forms = (
        all_words[structure.start_index :],
        forms.get(structure.start_index, to_word_set(all_words[0])),
    )
    tail = [
        element
        for index in range(1, len(words))
        for element in _add_optional_gaps(
            words,
            index,
            forms.get(index + structure.start_index, elements[index + structure.start_index]),
            structure,
        )
    ]
    if not tail:
        yield PhrasePattern((verb_forms,), partial(_is_verb_occurrence, words[0]))
    elif words[0] == "be":
        yield PhrasePattern((verb_forms | BE | _BE_CONTRACTIONS, _ADVERB_GAP, *tail))
        if can_omit_be(words):
            yield PhrasePattern(tuple(elements[structure.start_index + 1 :]))
    else:
        yield PhrasePattern((verb_forms, *tail))
        if len(words) == 2 and words[1] in PARTICLES:
            yield PhrasePattern((verb_forms, _OBJECT_GAP, tail[-1]), _is_particle_occurrence)


def _add_optional_gaps(
    words: Words, index: int, element: PatternElement, structure: PhraseStructure
) -> list[PatternElement]:
    """Return the elements for `words[index]`, which follows the verb, with optional gaps."""
    word, previous = words[index], words[index - 1]
    if word in ARTICLES and index + 1 < len(words):  # modifier gap: "made a big mistake"
        return [element if word == "the" else ARTICLES - {"the"}, _ADJECTIVE_GAP]
    if word in PREPOSITIONS - PARTICLES and previous:  # adverb gap: "got on well with"
        return [_MANNER_GAP, element]
    if word in CLOSED_CLASS_WORDS | PARTICLES or not (
        has_part_of_speech("noun", word) or lexicon.is_plural(word)
    ):
        return [element]
    if previous in ("", "your"):  # plural noun: "changed their minds"
        return [frozenset({word, *lexicon.get_plurals(word)})]
    # Allow a possessive before the object, except in idioms such as "take place".
    if index == 1 and (lexicon.is_plural(word) or previous == "do"):
        return [_POSSESSIVE_GAP, _ADJECTIVE_GAP, element]
    return [_ADJECTIVE_GAP, element] if index == 1 and structure.is_verb_only else [element]


def _is_verb_occurrence(verb: str, text: Words, index: int, _: int) -> bool:
    """Return whether `text[index]` is a verb, unlike in "the building" or "his left"."""
    if text[index] == verb or not has_part_of_speech("noun", text[index]):
        return True
    preceding = text[max(index - 2, 0) : index]
    if len(preceding) == 2 and has_part_of_speech("adj", preceding[1]):
        return preceding[0] not in DETERMINERS or (
            has_part_of_speech("noun", preceding[1]) and text[index][-3:] != "ing"
        )
    return not preceding or preceding[-1] not in DETERMINERS


def _is_particle_occurrence(text: Words, _: int, end: int) -> bool:
    """Return whether the match ends in a particle, unlike in "put it on the table"."""
    after = text[end] if end < len(text) else "."
    if after in DETERMINERS | {"her"}:
        return False
    takes_noun = text[end - 1] in PREPOSITIONS and after not in CLOSED_CLASS_WORDS | ADVERBS
    return not takes_noun or not after.isalnum() or _is_manner_adverb(after) or after == "again"
