"""Russian placeholders («кому-л.», «что-нибудь») and the predicate for their substitutions."""

import re

from c2t.languages.notation import Placeholder
from c2t.languages.pattern import Gap, Words
from c2t.languages.ru.grammar.morphology import get_tag_probability, has_parse
from c2t.languages.ru.grammar.prepositions import GOVERNED_CASES

_SUBSTITUTIONS = {
    "кто": "он она",
    "кого": "его её меня их тебя нас",
    "кому": "ему ей мне им тебе нам",
    "кем": "им ей мной ими тобой нами",
    "ком": "ём ей нас их тебе вас",  # Always after a preposition, which adds н-.
    "что": "это",
    "чего": "этого",
    "чему": "этому",
    "чем": "этим",
    "где": "там",
    "куда": "туда",
    "откуда": "оттуда",
}
_POSSESSIVES = "его её"
_PRONOUN = rf"{'|'.join(_SUBSTITUTIONS)}|чей|чь\w{{1,3}}"
_PLACEHOLDER = re.compile(rf"({_PRONOUN})(?:-(л|н|либо|нибудь|то))?\.?")
ABBREVIATION_PATTERN = re.compile(rf"(?:{_PRONOUN})-[лн]")


def _is_valid_substitution(words: Words) -> bool:
    return all(
        word[0].isalnum()
        and get_tag_probability(word, "VERB") + get_tag_probability(word, "INFN") < 0.9
        and word not in ("а", "но", "что", "когда")
        for word in words
    ) and {words[0], words[-1]}.isdisjoint({"и", *GOVERNED_CASES})


# The gap may be empty, because the object can precede the phrase: «его сводила с ума».
PLACEHOLDER_GAP = Gap(_is_valid_substitution)
_WILDCARD = Placeholder("…", ("это",), Gap(lambda words: not {*words} & {*".!?…"}, 8, 1))


def is_placeholder(word: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(word))


def parse_placeholder(words: list[str], index: int) -> Placeholder | None:
    if words[index] == "…":
        return _WILDCARD
    match = _PLACEHOLDER.fullmatch(words[index])
    if not match:
        return None
    pronoun, suffix = match.groups()
    # Outside a verb's dictionary entry these words are literal: «что-то синее», «ни к чему».
    is_entry = any(has_parse(word, "INFN") for word in words[:index]) and "ни" not in words
    is_last = all(map(is_placeholder, set(words[index:]) - GOVERNED_CASES.keys()))
    if suffix not in ("л", "н", "либо") and not (is_entry and (suffix or is_last)):
        return None
    substitutions = _SUBSTITUTIONS.get(pronoun, _POSSESSIVES).split()
    if index and words[index - 1] in GOVERNED_CASES and pronoun in _SUBSTITUTIONS:
        substitutions = [re.sub("^(?=[еёи])", "н", substitution) for substitution in substitutions]
        if pronoun == "чем" and words[index - 1] in ("о", "в", "на", "при"):
            substitutions = ["нём"]
    return Placeholder(f"{pronoun}-то", tuple(substitutions), PLACEHOLDER_GAP)
