"""Generates the inflected forms of an English phrase that are safe decoding targets."""

from collections.abc import Iterator
from functools import lru_cache

from c2t.languages.base import InflectedForm
from c2t.languages.en.grammar import lexicon
from c2t.languages.en.grammar.lexicon import VerbForms, has_part_of_speech
from c2t.languages.en.grammar.syntax import PhraseStructure, can_omit_be, parse_structure
from c2t.languages.en.grammar.words import (
    AUXILIARIES,
    CLOSED_CLASS_WORDS,
    DETERMINERS,
    PARTICLES,
    POSSESSIVES,
    PREPOSITIONS,
    PRONOUNS,
    REFLEXIVES,
)
from c2t.languages.pattern import Words
from c2t.languages.text import TOKEN, normalize_for_matching, to_word_set

_SINGULAR_DETERMINERS = to_word_set("this that every each one another last next")


@lru_cache(maxsize=2_000)
def generate_forms(text: str) -> tuple[InflectedForm, ...]:
    """Return the tagged forms of `text`.

    A tag such as "after the" marks a form that omits its first word, which was already generated.
    """
    tokens = list(TOKEN.finditer(text))
    words = [normalize_for_matching(token[0]) for token in tokens]
    if not words:
        return (InflectedForm(text, frozenset({"other"})),)
    structure = parse_structure(words)

    def replace_words(changes: dict[int, str], first: int) -> str:
        result = text
        for index, word in sorted(changes.items(), reverse=True):
            word = word.capitalize() if tokens[index][0].istitle() else word
            result = result[: tokens[index].start()] + word + result[tokens[index].end() :]
        return result[tokens[first].start() :]

    forms = [InflectedForm(text, _get_input_tags(structure, words))]
    if structure.noun_index is not None:
        head = words[structure.noun_index]
        if structure.start_index:
            forms.append(InflectedForm(replace_words({}, 1), forms[0].tags | {f"after {words[0]}"}))
        elif (
            has_part_of_speech("noun", head)
            and tokens[structure.noun_index][0].islower()
            and _can_pluralize(words)
        ):
            plurals = lexicon.get_plurals(head)[:1]
            forms += [
                InflectedForm(replace_words({structure.noun_index: w}, 0), frozenset({"plural"}))
                for w in plurals
            ]
    # Do not conjugate a name ("Mark Twain") or an adjective before a noun ("muddy footprints").
    starts_with_modifier = (
        len(words) > 1
        and has_part_of_speech("adj", words[0])
        and words[1] not in CLOSED_CLASS_WORDS
    )
    if structure.verbs and (
        structure.is_verb_only or (text[0].islower() and not starts_with_modifier)
    ):
        for changes, tag in _generate_conjugations(structure, words):
            forms.append(
                InflectedForm(replace_words(changes, structure.start_index), frozenset({tag}))
            )
        if can_omit_be(words[structure.start_index :]):
            forms.append(
                InflectedForm(replace_words({}, structure.start_index + 1), frozenset({"after be"}))
            )
    return tuple(dict.fromkeys(forms))


def to_dictionary_form(text: str) -> str:
    """Lemmatize a leading past tense verb: "missed the bus" becomes "miss the bus".

    Adjectival participles, as in "fried eggs", "bored" and "fed up", are unchanged.
    """
    first, _, rest = text.partition(" ")
    word, after = normalize_for_matching(first), normalize_for_matching(rest).split()
    base = lexicon.get_verb_lemma(word)
    if not base or not (verb := lexicon.get_verb_forms(base)) or word not in verb.past:
        return text
    after = after[1:] if after and after[0] in PARTICLES - PREPOSITIONS else after
    takes_object = after and after[0] in DETERMINERS | PRONOUNS | {"her"}
    if not takes_object and (word in verb.participle or has_part_of_speech("noun", word)):
        return text
    return f"{base.capitalize() if first.istitle() else base} {rest}".rstrip()


def _get_input_tags(structure: PhraseStructure, words: Words) -> frozenset[str]:
    if structure.is_verb_only:
        return frozenset({"to" if structure.start_index else "base"})
    if structure.noun_index is None:
        return frozenset({"clause" if structure.is_clause else "other"})
    is_plural = lexicon.is_plural(words[structure.noun_index]) and "and" not in words
    # Unlike nouns, "opened the door" and "seldom" can follow a subject.
    can_follow_subject = (
        lexicon.get_inflection_tags(words[0]) - {"plural"}
        or has_part_of_speech("adv", words[0])
        or words[0] in AUXILIARIES
    )
    return frozenset(
        {"plural" if is_plural else "singular", *(["other"] if can_follow_subject else [])}
    )


def _can_pluralize(words: Words) -> bool:
    return "and" not in words and words[0] not in _SINGULAR_DETERMINERS and words[0].isalpha()


def _generate_conjugations(
    structure: PhraseStructure, words: Words
) -> Iterator[tuple[dict[int, str], str]]:
    persons: list[dict[int, str]] = [{}]
    for pronoun, replacements in (("your", POSSESSIVES), ("yourself", REFLEXIVES)):
        if pronoun in words:  # The pronoun agrees with the subject: "make up your mind".
            persons += [{words.index(pronoun): replacement} for replacement in replacements[:2]]
    for tag in VerbForms._fields:
        columns = [getattr(verb, tag) for verb in structure.verbs.values()]
        # Use all variants of "be" and "lie": was/were and lay/lied differ in more than spelling.
        max_spellings = None if words[min(structure.verbs)] in ("be", "lie") else 1
        for spellings in list(zip(*columns, strict=False))[:max_spellings]:
            for person in persons:
                yield dict(zip(structure.verbs, spellings, strict=True)) | person, tag
