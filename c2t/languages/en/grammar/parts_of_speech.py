"""Restricts an English word to one part of speech, by its form and its neighbors."""

from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.words import (
    ADVERBS,
    AUXILIARIES,
    CONJUNCTIONS,
    DETERMINERS,
    MODALS,
    OBJECTS,
    PREPOSITIONS,
    PRONOUNS,
)
from c2t.languages.pattern import Words
from c2t.languages.text import to_word_set

_UNAMBIGUOUS_SUBJECTS = to_word_set("i he she we they who")
_VERB_PREDECESSORS = (AUXILIARIES | _UNAMBIGUOUS_SUBJECTS).union(
    OBJECTS, to_word_set("to and or but then please it that which")
)


def get_word_forms(word: str, part_of_speech: str) -> set[str]:
    """Return the forms of `word` as `part_of_speech`, including `word`."""
    if part_of_speech == "noun":
        forms = {word, *lexicon.get_plurals(word)}
        return forms | {f"{form}'s" for form in forms}
    if part_of_speech == "verb":
        verb = lexicon.get_verb_forms(word) or lexicon.conjugate_regular_verb(word)
        return {form for spellings in verb for form in spellings}
    return {word, *lexicon.get_comparison_forms(word)}


def can_be_part_of_speech(part_of_speech: str, words: Words, index: int) -> bool:
    """Return whether the neighbors of `words[index]` permit `part_of_speech`."""
    preceding = [
        "",
        "",
        *(word for word in words[max(index - 3, 0) : index] if word not in ADVERBS),
    ]
    second_previous, previous = preceding[-2:]
    follows_modifier = previous in DETERMINERS - {"each"} or (
        second_previous in DETERMINERS
        and lexicon.has_part_of_speech("adj", previous)
        and not lexicon.has_part_of_speech("noun", previous)
    )
    follows_preposition = previous in PREPOSITIONS - CONJUNCTIONS - {"to"}
    has_object = index + 1 < len(words) and words[index + 1] in DETERMINERS | PRONOUNS - {"that"}
    if part_of_speech == "verb":
        if words[index].endswith("ing"):
            return not follows_modifier
        # A form that is also a noun counts as a verb only in a verb context: "to water", "water the
        # roses".
        is_noun = lexicon.has_part_of_speech("noun", words[index]) or lexicon.is_plural(
            words[index]
        )
        is_ambiguous = is_noun and not lexicon.get_inflection_tags(words[index]) & {
            "past",
            "participle",
        }
        has_evidence = has_object or not previous.isalpha() or previous in _VERB_PREDECESSORS
        return not (follows_modifier or follows_preposition) and (has_evidence or not is_ambiguous)
    if part_of_speech == "adverb":
        return True
    follows_subject = previous in _UNAMBIGUOUS_SUBJECTS or (
        previous in MODALS and second_previous not in DETERMINERS
    )
    return not follows_subject and not (previous == "to" and has_object)
