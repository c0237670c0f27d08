"""Constraints that the preceding words put on the form of a Russian phrase."""

from collections.abc import Callable, Sequence

from c2t.languages.base import InflectedForm
from c2t.languages.ru.grammar import prepositions
from c2t.languages.ru.grammar.morphology import (
    CASES,
    Tags,
    get_tag_probability,
    has_agreement,
    has_parse,
    parse_word,
)
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES
from c2t.languages.ru.grammar.syntax import INTENSIFIERS
from c2t.languages.text import normalize_for_matching, to_word_set

CONJUNCTIONS = to_word_set(
    "и а но да или что чтобы как когда если пока хотя будто словно потому поэтому ведь зато где "
    "куда откуда почему однако тогда тут вдруг"
)
_PRONOUNS = {
    "я": to_word_set("1per sing"),
    "ты": to_word_set("2per sing"),
    "он": to_word_set("3per sing masc"),
    "она": to_word_set("3per sing femn"),
    "оно": to_word_set("3per sing neut"),
    "мы": to_word_set("1per plur"),
    "вы": to_word_set("2per plur"),
    "они": to_word_set("3per plur"),
}
_PERSONS = to_word_set("1per 2per 3per")
_COPULAS = to_word_set("быть стать становиться казаться оказаться остаться оставаться выглядеть")
_NO_INFINITIVE_COMPLEMENT = to_word_set(
    "видеть увидеть заметить замечать услышать разглядеть показать найти находить потерять "
    "открыть закрыть починить встретить поднять спрятать надеть снять построить сломать поймать "
    "нарисовать"
)
# Most other verbs also accept a genitive object: «купил яблок», «ждал писем».
_ACCUSATIVE_ONLY = _NO_INFINITIVE_COMPLEMENT | to_word_set("любить звать позвать")


def filter_forms(forms: Sequence[InflectedForm], before: list[str]) -> list[InflectedForm]:
    """Return the `forms` that are safe decoding targets after the words `before`."""
    preposition, modifiers = _parse_incomplete_noun_phrase(before)
    previous = before[-1] if before else ""
    is_valid_verb = _build_verb_predicate(before)

    def is_valid_form(form: InflectedForm) -> bool:
        tags = form.tags
        if not prepositions.is_valid_preposition_form(previous, form.text):
            return False
        if preposition or modifiers:
            cases = GOVERNED_CASES[preposition] if preposition else {*CASES} - {"loct", "loc2"}
            return bool(tags & cases) and all(
                any(
                    parse.is_modifier and has_agreement(parse.tags, tags)
                    for parse in parse_word(word)
                )
                for word in modifiers
            )
        if "clause" in tags:
            return not before or previous in CONJUNCTIONS
        if "verb" in tags:
            return is_valid_verb(tags)
        return not tags & {"loct", "loc2"} and _is_valid_after_verb(tags, before)

    return list(filter(is_valid_form, forms))


def is_valid_in_context(
    forms: Sequence[InflectedForm], before: list[str], after: list[str]
) -> bool:
    """Return whether any parse in `forms` is valid between the words `before` and `after`."""
    previous = before[-1] if before else ""
    if previous in GOVERNED_CASES and previous not in prepositions.ADVERBIAL_PREPOSITIONS:
        is_double_preposition = len(before) > 1 and before[-2] in ("в", "с", "к", "о")
        return (
            not is_double_preposition
            and prepositions.is_valid_preposition_form(previous, forms[0].text)
            and has_governed_case(before, forms)
        )
    return any(_is_valid_parse(form.tags, before, after) for form in forms)


def has_governed_case(before: list[str], forms: Sequence[InflectedForm]) -> bool:
    cases = GOVERNED_CASES[before[-1]] | to_word_set(
        prepositions.RARE_GOVERNED_CASES.get(before[-1], "")
    )
    # Accepts «до завтра», rejects «к на крыше».
    if all(form.tags == {"other"} for form in forms):
        return normalize_for_matching(forms[0].text.split()[0]) not in GOVERNED_CASES
    return before[-2:] == ["что", "за"] or any(form.tags & cases for form in forms)


def _is_valid_parse(tags: Tags, before: list[str], after: list[str]) -> bool:
    previous = before[-1] if before else ""
    if "clause" in tags:
        return (
            not previous
            or get_tag_probability(previous, "VERB") + get_tag_probability(previous, "INFN") < 0.5
        )
    if "verb" not in tags:
        return _is_valid_after_verb(tags, before)
    if "INFN" in tags and previous and _is_infinitive_blocker(previous):
        return False
    if previous not in _PRONOUNS or not {"и", "с", "или"}.isdisjoint(before[-3:]):
        return True
    if "INFN" in tags:  # «Хотела она опоздать», «она опоздать не могла».
        return any(map(_can_take_infinitive, [*before, *after]))
    return "VERB" not in tags or _has_subject_agreement(_PRONOUNS[previous], tags)


def _parse_incomplete_noun_phrase(words: list[str]) -> tuple[str | None, list[str]]:
    """Return the trailing preposition and modifiers that lack a noun: «в этом очень старом»."""
    modifiers: list[str] = []
    for end, word in reversed(list(enumerate(words, 1))):
        if word in GOVERNED_CASES:
            return word, modifiers
        if prepositions.COMPOUNDS.search(" ".join(words[:end])):
            return "для", modifiers
        if any(parse.is_modifier for parse in parse_word(word)):
            modifiers.append(word)
        elif word not in INTENSIFIERS:
            break
    # Without a preposition, a word such as «это» or «его» may be a pronoun, not a modifier.
    return None, [
        word for word in modifiers[:1] if all(parse.is_modifier for parse in parse_word(word))
    ]


def _is_valid_after_verb(tags: Tags, before: list[str]) -> bool:
    """Check `tags` against the preceding verb. Rejects «была весёлый» and «увидел ярких звёзд»."""
    words = [word for word in before if word not in INTENSIFIERS - {"не"}]
    verb = parse_word(words[-1])[0] if words else None
    if verb and verb.lemma in _COPULAS and "VERB" in verb.tags and "adjective" in tags:
        return not tags & {"accs", "datv"} and (
            has_agreement(verb.tags, tags) or bool(tags & {"ablt", "gent"})
        )
    if verb and verb.lemma in _ACCUSATIVE_ONLY and "не" not in words:
        return "gent" not in tags
    return True


def _build_verb_predicate(before: list[str]) -> Callable[[Tags], bool]:
    """Return a predicate on tags that accepts the verb forms that can follow `before`."""
    words = [
        w
        for w in before
        if w != "не" and (get_tag_probability(w, "ADVB") < 0.5 or has_parse(w, "PRED"))
    ]
    previous = words[-1] if words else ""
    if previous in _PRONOUNS:
        return lambda tags: _has_subject_agreement(_PRONOUNS[previous], tags)
    if previous and _can_take_infinitive(previous):
        return lambda tags: "INFN" in tags
    nouns = (
        [parse.tags for parse in parse_word(previous) if {"NOUN", "nomn"} <= parse.tags]
        if previous
        else []
    )
    if (
        nouns
        and not any(map(_can_take_infinitive, words))
        and not GOVERNED_CASES.keys() & words[-3:]
    ):
        return lambda tags: (
            "INFN" in tags or any(_has_subject_agreement(n | {"3per"}, tags) for n in nouns)
        )
    return lambda tags: not tags & {"1per", "2per", "impr"} and not (before and "GRND" in tags)


def _can_take_infinitive(word: str) -> bool:
    is_predicate = bool(parse_word(word)[0].tags & {"VERB", "INFN", "PRED", "ADJS", "GRND"})
    return is_predicate and not _is_infinitive_blocker(word)


def _is_infinitive_blocker(word: str) -> bool:
    return parse_word(word)[0].lemma in _NO_INFINITIVE_COMPLEMENT


def _has_subject_agreement(subject: Tags, verb: Tags) -> bool:
    if "impr" in verb:
        return "2per" in subject and has_agreement(subject, verb)
    if "neut" in verb and "3per" not in subject:
        return False
    return "VERB" in verb and has_agreement(subject, verb) and verb & _PERSONS <= subject
