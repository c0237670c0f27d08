"""English words and their forms, from LemmInflect's copy of the SPECIALIST Lexicon."""

import gzip
import re
from collections import defaultdict
from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import NamedTuple

from c2t.languages.text import to_word_set

# Lexicon entries to exclude: homographs of other words, and forms that are not in use.
_EXCLUDED_FORMS = to_word_set(
    "evening dogged catted catting goods news born busses bussed bussing waked staid staves "
    "quitted payed flied costed betted spitted camerae rooves advices informations homeworks "
    "furnitures knowledges luggages baggages equipments moneys musics weathers progresses "
    "happinesses courages funs milks rices breads"
)
# A compound noun whose first part takes the plural: "passers-by", "sisters-in-law".
_HEAD_FIRST_COMPOUND = re.compile(
    r"(\w+(?=-(?:in|of|at|to)-\w)|\w{3,}er(?=-(?:by|up|on)$))(-[\w-]+)"
)
_PARTICIPLES = {"run": ("run",), "overrun": ("overrun",), "outrun": ("outrun",)}


class VerbForms(NamedTuple):
    """The spellings of each verb form, most common first. Field names double as form tags."""

    base: tuple[str, ...]
    past: tuple[str, ...]
    present: tuple[str, ...]
    third: tuple[str, ...]
    ing: tuple[str, ...]
    participle: tuple[str, ...]


_BE = VerbForms(("be",), ("was", "were"), ("are", "am"), ("is",), ("being",), ("been",))


@cache
def _load_entries() -> dict[tuple[str, str], str]:
    # Importing `lemminflect` would load NumPy, and spaCy if installed, so only its data is read.
    path = distribution("lemminflect").locate_file("lemminflect/resources/infl_lu.csv.gz")
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    rows = (line.split(",", 2) for line in lines)
    return {(row[0], row[1]): row[2] for row in rows if len(row) == 3}


def _get_form_columns(word: str, part_of_speech: str) -> list[tuple[str, ...]]:
    return [
        tuple(form for form in column.split("/") if form and form not in _EXCLUDED_FORMS)
        for column in _load_entries().get((word, part_of_speech), "").split(",")
    ]


def has_part_of_speech(part_of_speech: str, word: str) -> bool:
    """Return whether `word` is listed under `part_of_speech`: noun, verb, adj or adv."""
    return (word, part_of_speech) in _load_entries()


def is_known(word: str) -> bool:
    return (
        any(
            has_part_of_speech(part_of_speech, word)
            for part_of_speech in ("noun", "verb", "adj", "adv")
        )
        or word in _build_tag_index()
    )


@lru_cache(maxsize=5_000)
def get_verb_forms(word: str) -> VerbForms | None:
    if word == "be":
        return _BE
    if not has_part_of_speech("verb", word):
        return None
    past, participle, ing, third = _get_form_columns(word, "verb")
    participle = _PARTICIPLES.get(word, participle or past)
    return VerbForms((word,), past, (word,), third, ing, participle) if past else None


def get_verb_lemma(form: str) -> str | None:
    """Return the verb lemma of `form`, or None if it is ambiguous or `form` is itself a lemma."""
    verbs = _build_verb_index().get(form, set())
    return next(iter(verbs)) if len(verbs) == 1 and not has_part_of_speech("verb", form) else None


@cache
def _build_verb_index() -> dict[str, set[str]]:
    verbs = defaultdict(set)
    for (word, part_of_speech), row in _load_entries().items():
        for form in re.split("[,/]", row) if part_of_speech == "verb" else ():
            verbs[form].add(word)
    return verbs


def get_headwords(form: str) -> frozenset[str]:
    """Return the lexicon's words that have `form`, or `form` itself if there are none."""
    return frozenset(_build_headword_index().get(form, (form,)))


@cache
def _build_headword_index() -> dict[str, tuple[str, ...]]:
    headwords: dict[str, tuple[str, ...]] = {}
    for (word, _), row in _load_entries().items():
        for form in {word, *re.split("[,/]", row)} - {""}:
            headwords[form] = (*headwords.get(form, ()), word)
    return headwords | {form: ("be",) for forms in _BE for form in forms}


def conjugate_regular_verb(word: str) -> VerbForms:
    """Conjugate `word` by the regular rules. Used for out-of-vocabulary verbs."""
    stem = word.removesuffix("e")
    past = (re.sub("(?<=[^aeiou])y$", "i", stem) + "ed",)
    return VerbForms((word,), past, (word,), (_add_s_suffix(word),), (stem + "ing",), past)


def get_plurals(word: str) -> tuple[str, ...]:
    """Return the plural forms of `word`. Empty if the lexicon lists it, but not as a noun."""
    if word == "person":
        return "people", "persons"
    if compound := _HEAD_FIRST_COMPOUND.fullmatch(word):
        return tuple(
            plural + compound[2] for plural in get_plurals(compound[1]) or [compound[1] + "s"]
        )
    if has_part_of_speech("noun", word):
        return tuple(form for form in _get_form_columns(word, "noun")[0] if form != word)
    is_regular = word.replace("-", "").isalpha() and len(word) > 2 and not is_known(word)
    return (_add_s_suffix(word),) if is_regular and not word.endswith("s") else ()


def get_comparison_forms(word: str) -> list[str]:
    """Return the comparative and superlative forms of `word`, such as "happier" and "happiest".

    Suppletive forms such as "better" are excluded, because learners treat them as separate words.
    """
    return [
        form for column in _get_form_columns(word, "adj") for form in column if form[:2] == word[:2]
    ]


def is_plural(word: str) -> bool:
    if word in ("people", "children", "men", "women", "feet", "teeth", "mice", "geese"):
        return True
    return not has_part_of_speech("noun", word) and "plural" in get_inflection_tags(word)


def get_inflection_tags(word: str) -> frozenset[str]:
    """Return the inflection tags of `word`: plural, past, third, ing or participle."""
    return frozenset(_build_tag_index().get(word, "").split())


@cache
def _build_tag_index() -> dict[str, str]:
    tag_names = {"noun": ("plural",), "verb": ("past", "participle", "ing", "third")}
    tags_by_form: dict[str, str] = {}
    for (word, part_of_speech), row in _load_entries().items():
        for tag, column in zip(tag_names.get(part_of_speech, ()), row.split(","), strict=False):
            for form in column.split("/"):
                if form != word:
                    tags_by_form[form] = f"{tags_by_form.get(form, '')} {tag}"
    return tags_by_form


def _add_s_suffix(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search("(?:[sxz]|[cs]h)$", word) else "s")
