"""Constraints that the preceding words put on the form of an English phrase."""

from collections.abc import Sequence

from c2t.languages.base import InflectedForm
from c2t.languages.en.grammar import lexicon, phrases
from c2t.languages.en.grammar.syntax import parse_structure
from c2t.languages.en.grammar.words import (
    ADVERBS,
    AUXILIARIES,
    BE,
    CLOSED_CLASS_WORDS,
    CONJUNCTIONS,
    DETERMINERS,
    HAVE,
    MODALS,
    PREPOSITIONS,
    get_indefinite_article,
)
from c2t.languages.text import normalize_for_matching, to_word_set

_REPORTING_VERBS = to_word_set(
    "say says said think thinks thought know knows knew hope hoped realized realised saw heard "
    "noticed believed felt found guess wish wished"
)
_NOUN_TAGS = to_word_set("singular plural")
_NON_FINITE_TAGS = _NOUN_TAGS | to_word_set("other ing participle to")
_ALL_TAGS = _NON_FINITE_TAGS | to_word_set("base past present third")
_INVALID_BE_FORMS_BY_SUBJECT = {
    **dict.fromkeys(("he", "she", "it"), ("am", "are", "were")),
    "i": ("are", "is"),
    **dict.fromkeys(("we", "they", "you"), ("am", "is", "was")),
}


def filter_forms(forms: Sequence[InflectedForm], before: list[str]) -> list[InflectedForm]:
    """Return the `forms` that are safe decoding targets after the words `before`."""
    previous = before[-1] if before else ""
    allowed_tags = _get_allowed_tags(before)
    if not before or previous in CONJUNCTIONS:
        allowed_tags |= {"clause"}
    prefix_tag = "after be" if previous in BE else f"after {previous}"
    return [
        form
        for form in forms
        if (form.tags & allowed_tags or prefix_tag in form.tags)
        and all(tag == prefix_tag for tag in form.tags if tag.startswith("after "))
        and _is_valid_after_determiner(form.text, form.tags, previous)
        and form.text.split()[0] not in _INVALID_BE_FORMS_BY_SUBJECT.get(previous, ())
    ]


def is_valid_in_context(written: str, tags: frozenset[str], before: list[str]) -> bool:
    """Return whether `written`, whose possible tags are `tags`, can follow the words `before`."""
    if not before:
        return True
    previous = before[-1]
    if not _is_valid_after_determiner(written, phrases.generate_forms(written)[0].tags, previous):
        return False
    if "clause" in tags:
        is_verb = parse_structure([previous]).is_verb_only or "past" in lexicon.get_inflection_tags(
            previous
        )
        takes_object = is_verb or previous in PREPOSITIONS | DETERMINERS
        return not takes_object or previous in _REPORTING_VERBS | BE | CONJUNCTIONS
    if not tags or not tags <= _ALL_TAGS - _NOUN_TAGS - {"other"}:
        return True
    if previous in DETERMINERS and tags & {"ing", "participle"}:
        return True  # A participle as a modifier: "a borrowed book".
    if previous in DETERMINERS and "base" in tags and written.split()[1:2] == ["of"]:
        return True  # A noun that the lexicon has only as a verb: "a tin of tuna".
    if previous in BE and "base" in tags and before[-2:-1] in (["do"], ["does"], ["did"]):
        return True  # A pseudo-cleft: "all they did was argue".
    if (
        tags & {"base"}
        and CLOSED_CLASS_WORDS.isdisjoint(normalize_for_matching(written).split())
        and " " in written
    ):
        return previous not in ("he", "she")  # The lexicon lacks some nouns, as in "a tin box".
    return bool(tags & _get_allowed_tags(before))


def _get_allowed_tags(before: list[str]) -> frozenset[str]:
    """Return the tags of the forms that can follow the words `before`."""
    words = ["", "", *before]
    while words[-1] in ADVERBS or (
        words[-1].endswith("ly") and lexicon.has_part_of_speech("adv", words[-1])
    ):
        words.pop()
    second_previous, previous = words[-2:]
    if previous in DETERMINERS - {"each", "another"}:
        return _NOUN_TAGS
    if second_previous in ("a", "an") and lexicon.has_part_of_speech("adj", previous):
        # `previous` may also be a noun ("a stranger knocked"), but a base verb follows neither.
        return _ALL_TAGS - {"base", "present", "plural"}
    if previous in ("he", "she", "i", "we", "they"):
        if second_previous in AUXILIARIES:  # Subject-auxiliary inversion.
            return _ALL_TAGS
        present = {"third"} if previous in ("he", "she") else {"present"}
        return frozenset({"past", "other", *present, *["present"] * (second_previous == "and")})
    if previous in MODALS and second_previous not in DETERMINERS:
        return to_word_set("base other")
    if previous == "to":
        return _NOUN_TAGS | {"base", "ing", "other"}
    if previous in BE | HAVE:
        return _NON_FINITE_TAGS
    if previous in ("of", "for", "with", "from", "at", "into", "without"):
        return _NOUN_TAGS | {"ing", "participle", "other"}
    return _ALL_TAGS


def _is_valid_after_determiner(text: str, tags: frozenset[str], previous: str) -> bool:
    if previous in DETERMINERS and normalize_for_matching(text.split()[0]) in DETERMINERS:
        return False
    return previous not in ("a", "an") or (
        previous == get_indefinite_article(text) and "plural" not in tags
    )
