"""English closed word classes, and selection of the indefinite article."""

import re
import unicodedata

from c2t.languages.text import to_word_set

# These four tuples share the same person index.
SUBJECTS = ("he", "she", "i", "they", "you", "we")
OBJECTS = ("him", "her", "me", "them", "you", "us")
POSSESSIVES = ("his", "her", "my", "their", "your", "our")
REFLEXIVES = ("himself", "herself", "myself", "themselves", "yourself", "ourselves")

ARTICLES = to_word_set("a an the")
DETERMINERS = ARTICLES | to_word_set("my your his its our their another every each")
"""Words that always start a noun phrase. Excludes "her" and "that", which are also pronouns."""
PRONOUNS = frozenset(OBJECTS + REFLEXIVES) | to_word_set(
    "it itself this that these those everything"
)
PARTICLES = to_word_set(
    "up down off out away back on in over around round apart aside together through along forward"
)
PREPOSITIONS = to_word_set(
    "of on at in to for with from by into about like after before without under over through "
    "against between behind onto upon across near towards toward off during"
)
CONJUNCTIONS = to_word_set(
    "and but or so yet then that when while because if although though as until since where "
    "how why whether unless once after before whenever"
)
MODALS = to_word_set(
    "can could will would shall should may might must cannot can't couldn't won't wouldn't "
    "shouldn't mustn't don't doesn't didn't let's"
)
BE = to_word_set("am is are was were be been being isn't aren't wasn't weren't")
HAVE = to_word_set("have has had having haven't hasn't hadn't")
AUXILIARIES = MODALS | BE | HAVE | to_word_set("do does did")
ADVERBS = to_word_set(
    "not never always often just also still really almost nearly soon even already"
)
CLOSED_CLASS_WORDS = (DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | AUXILIARIES).union(
    SUBJECTS
)

VERB_DOMINANT_WORDS = to_word_set(
    "ask be become begin bring build buy carry come do draw eat feel find get give go grow have "
    "hear hide hold keep know leave let lose make meet pull put read say see sell send sing sit "
    "speak spend steal take teach tell think throw wear write"
)
"""Always parsed as verbs in user input, although the lexicon also lists most as nouns."""
LIGHT_VERBS = to_word_set("break catch cut fall pay pick run set shake stay turn win")
"""Parsed as verbs when they start a multi-word phrase: "pay attention"."""

_SILENT_H = re.compile("hour|honest|hono|heir")
_CONSONANT_SOUND = re.compile(r"eu|ewe|on(?:e|ce)\b|uni(?![mn]|de)|unan|ukr|u[bfklrstv][aeiou]")
_VOWEL_NUMBER = re.compile(r"8|1[18](?:\d\d|(?:,?\d{3})*)(?!\d)")
_PRONOUNCEABLE_ACRONYM = re.compile("(?:[^AEIOU]|S[CHKLMNPTW]|[BCFGP][LR]|[DT]R|[CT]H)[AEIOU][A-Z]")


def get_indefinite_article(phrase: str) -> str:
    """Return "a" or "an", depending on the first sound of `phrase`."""
    match = re.search(r"\d[\d,]*|[^\W\d_]+", unicodedata.normalize("NFC", phrase))
    word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", match[0])) if match else "b"
    if word[0].isdigit():
        starts_with_vowel = bool(_VOWEL_NUMBER.match(word))
    elif len(word) == 1 or (
        word.isupper() and not (len(word) > 3 and _PRONOUNCEABLE_ACRONYM.match(word))
    ):
        starts_with_vowel = word[0].upper() in "AEFHILMNORSX"
    else:
        word = word.lower()
        starts_with_vowel = bool(_SILENT_H.match(word)) or (
            word[0] in "aeiou" and not _CONSONANT_SOUND.match(word)
        )
    return "an" if starts_with_vowel else "a"
