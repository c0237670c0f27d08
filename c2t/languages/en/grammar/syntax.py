"""Parses the structure of an English phrase to determine which words inflect."""

from dataclasses import dataclass, field

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.lexicon import VerbForms, has_part_of_speech
from c2t.languages.en.grammar.words import (
    ARTICLES,
    AUXILIARIES,
    CLOSED_CLASS_WORDS,
    CONJUNCTIONS,
    DETERMINERS,
    LIGHT_VERBS,
    PARTICLES,
    PREPOSITIONS,
    PRONOUNS,
    SUBJECTS,
    VERB_DOMINANT_WORDS,
)
from c2t.languages.pattern import Words
from c2t.languages.text import to_word_set

_REQUIRE_ARTICLE = to_word_set("lot few little bit while couple same other")
_NOUNS_AFTER_TO = to_word_set("school bed date pieces sea town church court")


@dataclass(frozen=True)
class PhraseStructure:
    """Phrase structure. Both `verbs` and `noun_index` may be set: "light bulb", "light candles"."""

    start_index: int = 0
    """1 if the phrase starts with the optional "to" or article of a dictionary entry, else 0."""
    verbs: dict[int, VerbForms] = field(default_factory=dict)
    """The verbs that conjugate, by word index."""
    noun_index: int | None = None
    """Index of the head noun, or None if the phrase cannot be a noun phrase."""
    is_verb_only: bool = False
    is_clause: bool = False


def parse_structure(words: Words) -> PhraseStructure:
    """Parse normalized `words`, in which an empty string represents a placeholder."""
    first_word, second_word = words[0], words[1] if len(words) > 1 else None
    if first_word == "to" and second_word and second_word not in _NOUNS_AFTER_TO:
        if verbs := _find_verbs(words, 1):
            return PhraseStructure(1, verbs, is_verb_only=True)
        if (
            second_word.isalpha()
            and second_word not in CLOSED_CLASS_WORDS
            and not lexicon.is_known(second_word)
        ):
            return PhraseStructure(
                1, {1: lexicon.conjugate_regular_verb(second_word)}, is_verb_only=True
            )
    verbs = _find_verbs(words, 0)
    takes_object = second_word == "" or second_word in DETERMINERS | PRONOUNS
    is_listed_verb = first_word in VERB_DOMINANT_WORDS or (
        second_word and first_word in LIGHT_VERBS
    )
    if verbs and (takes_object or is_listed_verb or 0 not in verbs):
        return PhraseStructure(0, verbs, is_verb_only=True)
    if _is_clause(words):
        return PhraseStructure(is_clause=True)
    is_phrasal = second_word in PARTICLES and (len(words) == 2 or second_word not in PREPOSITIONS)
    if verbs and (
        is_phrasal
        or not (has_part_of_speech("noun", first_word) or has_part_of_speech("adj", first_word))
    ):
        return PhraseStructure(0, verbs, is_verb_only=True)
    first = int(
        first_word in ARTICLES and bool(second_word) and second_word not in _REQUIRE_ARTICLE
    )
    return PhraseStructure(first, {} if second_word == "of" else verbs, _find_head_noun(words))


def _find_verbs(words: Words, index: int) -> dict[int, VerbForms]:
    """Return the verbs at `index`: one, as in "never give up", or two, as in "toss and turn"."""
    if words[index] in ("never", "always") and index + 1 < len(words):
        index += 1
    verb_indices = (
        [index, index + 2]
        if words[index + 1 : index + 2] == ["and"] and index + 2 < len(words)
        else [index]
    )
    verbs = {
        verb_index: verb
        for verb_index in verb_indices
        if (verb := lexicon.get_verb_forms(words[verb_index]))
    }
    is_verb = words[index] not in CLOSED_CLASS_WORDS - {"be", "have", "do", "like"}
    return verbs if is_verb and len(verbs) == len(verb_indices) else {}


def _find_head_noun(words: Words) -> int | None:
    if words[0] in PREPOSITIONS | CONJUNCTIONS:
        return None
    ends = (
        index
        for index, word in enumerate(words)
        if index and (word in CLOSED_CLASS_WORDS or word in ("", ",", "("))
    )
    head = next(ends, len(words)) - 1
    return head if words[head] not in CLOSED_CLASS_WORDS else None


def _is_clause(words: Words) -> bool:
    if len(words) > 1 and words[0].split("'")[0] in (*SUBJECTS, "it", "there"):
        return True
    for index, word in enumerate(words):
        if word in CONJUNCTIONS - {"and"} or word in ("who", "which", "what", "to"):
            break
        if (
            not index
            or words[index - 1] in CLOSED_CLASS_WORDS
            or has_part_of_speech("adj", words[index - 1])
        ):
            continue
        after = words[index + 1] if index + 1 < len(words) else "the"
        is_finite = (
            word in AUXILIARIES
            and not has_part_of_speech("noun", word)
            and word not in ("be", "been")
        )
        is_past = "past" in lexicon.get_inflection_tags(word) and not has_part_of_speech(
            "noun", word
        )
        if is_finite or (is_past and after in DETERMINERS | PRONOUNS):
            return True
    return False


def can_omit_be(words: Words) -> bool:
    """Return whether a leading "be" is optional, as in "be afraid of" but not "be used to"."""
    if words[0] != "be" or len(words) < 2 or not words[1]:
        return False
    is_adjective = has_part_of_speech("adj", words[1]) and words[1] not in {
        *CLOSED_CLASS_WORDS,
        *PARTICLES,
        "used",
    }
    return is_adjective or (len(words) > 3 and all(words))
