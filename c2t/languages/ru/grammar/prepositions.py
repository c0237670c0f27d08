"""Case government of prepositions, and selection of the long forms «во», «со» and «об»."""

import re

from c2t.languages.text import normalize_for_matching, to_word_set

GOVERNED_CASES = {
    preposition: to_word_set(cases)
    for cases, prepositions in {
        "gent": "без безо близ ввиду вблизи вдоль вместо вне внутри внутрь возле вокруг впереди "
        "вроде вследствие для до из изо из-за из-под кроме мимо накануне напротив насчет около от "
        "ото поверх позади помимо после посреди посредством против ради сверх среди у сзади "
        "вкруг взамен внизу касательно наподобие относительно подле поперек промеж свыше средь "
        "супротив",
        "datv": "к ко по благодаря вопреки согласно навстречу наперекор подобно вслед",
        "accs": "про через чрез сквозь спустя включая",
        "ablt": "над перед передо пред предо между меж",
        "loct": "при о об обо",
        "accs loct loc2": "в во на",
        "accs ablt": "за под подо",
        "gent ablt": "с со",
    }.items()
    for preposition in prepositions.split()
}
COMPOUNDS = re.compile(
    r"\b(?:во время|в (?:течение|результате|ходе|качестве|виде|рамках|случае)|с помощью|за счет"
    r"|при помощи|по поводу)$"
)
"""Matches compound prepositions, all of which govern the genitive."""
ADVERBIAL_PREPOSITIONS = to_word_set(
    "вблизи вдоль внутри внутрь возле вокруг впереди вроде мимо накануне напротив позади после "
    "сзади взамен внизу относительно поперек навстречу наперекор вслед спустя против благодаря"
)
"""Prepositions that are also adverbs, so any case may follow: «вокруг старый лес»."""
# Valid but rare cases. Accepted but never generated, since guided use is nearly always an error.
RARE_GOVERNED_CASES = {"о": "accs", "об": "accs", "по": "loct accs", "между": "gent"}

_CONSONANT = "[бвгджзклмнпрстфхцчшщ]"
_CLUSTER = "мн|ль[вдн]|л[бж]|р[твж]|мх|мш"
# Preposition -> (long form, regex of words that require it, regex of words that allow it).
_LONG_FORMS = {
    "в": (
        "во",
        rf"[вф]ь?{_CONSONANT}|мне\b|льд|рту|сне\b|дворе\b",
        rf"{_CLUSTER}|двор|сн|тьм|мг|мр|глав|им|что|чь|благ|вес|век|все|гр|слав|[вф]ь|цв|гн|дн",
    ),
    "с": (
        "со",
        rf"[сзшж]{_CONSONANT}|мно[йю]\b|ль[вд]|лба|рт|вс[ея]\w?\w?\b|втор",
        rf"{_CLUSTER}|щ|сч|дн|двор|в{_CONSONANT}|ста",
    ),
    "к": ("ко", r"мне\b|всем|втор", rf"{_CLUSTER}|дн|сн|двор|вс|вт|вр"),
    "о": ("об", "[аиоуэ]", "руку|стен|пол|кам|лед|земл|стол|двер|кра|пор|дер"),
}
_SHORT_FORMS = {long: short for short, (long, _, _) in _LONG_FORMS.items()}
_RARE_LONG_FORMS = to_word_set("обо изо ото подо безо передо предо")


def is_valid_preposition_form(preposition: str, following: str) -> bool:
    """Return whether `preposition` is the correct short or long form before `following`."""
    word = normalize_for_matching(following)
    if not re.match("[а-я]", word):
        return True
    if preposition in _LONG_FORMS:
        return not re.match(_LONG_FORMS[preposition][1], word)
    if preposition in _SHORT_FORMS:
        return bool(re.match("|".join(_LONG_FORMS[_SHORT_FORMS[preposition]][1:]), word))
    return preposition not in _RARE_LONG_FORMS or bool(re.match(f"{_CLUSTER}|вс|дн|сн|чт", word))
