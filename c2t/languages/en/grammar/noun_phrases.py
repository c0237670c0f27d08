"""Rule-based English noun phrase chunker. Ambiguous candidates are skipped."""

from collections.abc import Iterator, Sequence

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.words import (
    ADVERBS,
    CLOSED_CLASS_WORDS,
    DETERMINERS,
    PARTICLES,
    PREPOSITIONS,
)
from c2t.languages.text import to_word_set

_START_WORDS = DETERMINERS | to_word_set("her some")
_STOP_WORDS = (CLOSED_CLASS_WORDS | ADVERBS | PARTICLES) | to_word_set(
    "all any both few lot bit many more most much no none one other own same several some such "
    "very there here now again too ever once instead inside outside next last first enough "
    "today tomorrow yesterday something anything nothing someone anyone everyone who what which"
)


def find_noun_phrase_ranges(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    for start, word in enumerate(words):
        if word in _START_WORDS:
            first = start + 1
        elif (
            start
            and words[start - 1] in PREPOSITIONS - {"to"}
            and lexicon.has_part_of_speech("adj", word)
        ):
            first = start
        else:
            continue
        if not (end := _find_phrase_end(words, first)):
            continue
        if word != "her" or end - first > 1:  # "her" may be an object: "made her laugh"
            yield start, end
        if start < first < end - 1:
            yield first, end
        if words[end : end + 1] == ["of"] and (complement_end := _find_phrase_end(words, end + 1)):
            yield first, complement_end


def _find_phrase_end(words: Sequence[str], first: int) -> int | None:
    """Return the end index of the modifiers and noun at `words[first]`, or None if ambiguous."""
    end = first
    while end < len(words) and words[end] not in _STOP_WORDS and not _is_adverb(words[end]):
        if end > first and not _is_modifier(words[end - 1]):
            tags = lexicon.get_inflection_tags(words[end])
            if tags & {"past", "participle", "ing"} or lexicon.is_plural(words[end - 1]):
                break  # a verb follows the noun: "the man left", "the boys jump"
            if "third" in tags:
                # Ambiguous: "the cat treats" is a noun phrase, but "the cat looks" is not.
                return None
            if not _is_noun(words[end]):
                break
        end += 1
    # Reject "the elder asked", where a verb follows a noun that was parsed as an adjective.
    is_complete = (
        end > first and _is_noun(words[end - 1]) and not _can_be_past_tense(words[end - 1])
    )
    return end if is_complete else None


def _is_modifier(word: str) -> bool:
    """Return whether `word` is an adjective, participle or possessive that requires a noun."""
    return word.endswith("'s") or lexicon.has_part_of_speech("adj", word) or not _is_noun(word)


def _is_noun(word: str) -> bool:
    return lexicon.has_part_of_speech("noun", word) or lexicon.is_plural(word)


def _is_adverb(word: str) -> bool:
    return (
        word.endswith("ly")
        and lexicon.has_part_of_speech("adv", word)
        and not lexicon.has_part_of_speech("adj", word)
    )


def _can_be_past_tense(word: str) -> bool:
    return "past" in lexicon.get_inflection_tags(word)
