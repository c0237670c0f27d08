"""Russian `Language`: agreement in case, person and gender with the preceding words."""

import re
from collections.abc import Iterable, Sequence

from c2t.languages.base import InflectedForm, Language
from c2t.languages.notation import Placeholder
from c2t.languages.pattern import PatternElement, PhrasePattern
from c2t.languages.ru.blocklists import BLOCKLISTS, BOILERPLATE_PATTERN
from c2t.languages.ru.grammar import (
    context,
    morphology,
    names,
    patterns,
    phrases,
    placeholders,
    stress,
)
from c2t.languages.ru.grammar.morphology import NAME_TAGS, has_parse, parse_word
from c2t.languages.ru.grammar.noun_phrases import find_noun_phrase_ranges
from c2t.languages.ru.grammar.prepositions import ADVERBIAL_PREPOSITIONS, GOVERNED_CASES
from c2t.languages.ru.grammar.stress_notation import normalize_stress
from c2t.languages.ru.intent_examples import INTENT_EXAMPLES
from c2t.languages.ru.lesson_keywords import LESSON_KEYWORDS
from c2t.languages.ru.list_keywords import LIST_KEYWORDS
from c2t.languages.ru.prompt_templates import PROMPT_TEMPLATES
from c2t.languages.ru.remote_templates import REMOTE_TEMPLATES
from c2t.languages.ru.request_keywords import REQUEST_KEYWORDS
from c2t.languages.text import (
    WORD,
    get_trailing_words,
    normalize_for_matching,
    strip_stress,
    to_word_set,
)

_WORD_CLASSES = {
    "noun": to_word_set("NOUN"),
    "verb": to_word_set("VERB INFN GRND"),
    "adjective": to_word_set("ADJF ADJS PRTF PRTS COMP"),
    "adverb": to_word_set("ADVB"),
}
_ABBREVIATIONS = to_word_set(
    "г гг т д п е в вв с ул см др тыс млн млрд руб коп стр ст проф акад доц св тов гр пл просп кв "
    "корп обл напр англ лат франц греч пос дер оз кн"
)
_NAMED_AFTER = re.compile(
    r"(?:\b(?:теат|школ|парк|университет|институт|музе|библиотек|улиц|площад|завод|фабрик|преми"
    r"|академи|стадион|центр|консерватори|гимнази|лице[йяюе]|колхоз|больниц|училищ|станци|двор[це]"
    r"|филармони|зал|проспект|канал|фонд|культур)[а-я]{0,4}|[А-Я]{2}|\d) $",
)
_LETTER_LABEL_CONTEXT = re.compile(
    r"(?:\b(?:точк|пункт|класс|витамин|план|букв|групп|вариант|корпус|сектор|категори|подъезд)"
    r"[а-я]{0,3}|\b[а-я] (?:в|до|к)|\d) ?$"
)


class Russian(Language):
    code = "ru"
    conjunction = "и"
    generic_connectors = to_word_set("и это а или также")
    noun_markers = frozenset(GOVERNED_CASES)
    phrase_prefix_words = noun_markers | to_word_set("был была было были как")
    function_words = phrase_prefix_words | to_word_set(
        "и а но или что чтобы если когда не ни же бы я он она мы они"
    )
    placeholder_abbreviation = placeholders.ABBREVIATION_PATTERN
    request_keywords = REQUEST_KEYWORDS
    intent_examples = INTENT_EXAMPLES
    lesson_keywords = LESSON_KEYWORDS
    list_keywords = LIST_KEYWORDS
    prompt_templates = PROMPT_TEMPLATES
    remote_templates = REMOTE_TEMPLATES
    blocklists = BLOCKLISTS
    boilerplate_pattern = BOILERPLATE_PATTERN

    def get_lemmas(self, word: str) -> frozenset[str]:
        return morphology.get_lemmas(strip_stress(word))

    def get_headwords(self, word: str) -> frozenset[str]:
        return morphology.get_headwords(word)

    def get_word_class(self, word: str) -> str:
        tags = parse_word(strip_stress(word).lower())[0].tags
        return next((name for name, parts in _WORD_CLASSES.items() if tags & parts), "other")

    def is_character_name(self, word: str, before: str, next_word: str) -> bool:
        return names.is_character_name(word, is_sentence_start=self.is_sentence_start(before))

    def get_base_name(self, word: str, text: str) -> str:
        return names.get_base_name(strip_stress(word), text)

    def get_name_forms(self, name: str) -> dict[str, str]:
        return names.get_name_forms(strip_stress(name))

    def select_case(self, cases: Sequence[str], before: str) -> str:
        return names.select_case(cases, "".join(get_trailing_words(before, 1)))

    def is_proper_noun(self, word: str) -> bool:
        return _is_proper_name(word)

    def to_dictionary_form(self, phrase: str) -> str:
        return self.restore_stress(phrases.to_dictionary_form(strip_stress(phrase)), phrase)

    def restore_stress(self, written: str, phrase: str) -> str:
        return stress.restore_stress(written, phrase)

    def has_case_mismatch(self, phrase: str, before: str) -> bool | None:
        words = get_trailing_words(before)
        if not words or words[-1] not in GOVERNED_CASES.keys() - ADVERBIAL_PREPOSITIONS:
            return None
        return not context.has_governed_case(
            words, phrases.parse_surface_form(strip_stress(phrase))
        )

    def normalize_notation(self, text: str) -> str:
        return normalize_stress(text)

    def _get_word_forms(self, word: str, part_of_speech: str) -> set[str]:
        parses = [parse for parse in parse_word(word) if parse.tags & _WORD_CLASSES[part_of_speech]]
        # Ignore a part-of-speech label that the dictionary contradicts.
        return {word}.union(*map(morphology.get_all_forms, parses or parse_word(word)))

    def _extract_headword(self, phrase: str) -> str:
        # An aspect pair: читать — прочитать.
        pair = re.fullmatch(r"(\w+) [-–—] (\w+)( .*)?", phrase)
        if pair and has_parse(pair[1], "INFN", "impf") and has_parse(pair[2], "INFN", "perf"):
            return f"{pair[1]}/{pair[2]}{pair[3] or ''}"
        return phrase

    def _is_placeholder_word(self, word: str) -> bool:
        return placeholders.is_placeholder(word)

    def _parse_placeholder(self, words: list[str], index: int) -> Placeholder | None:
        return placeholders.parse_placeholder(words, index)

    def _generate_forms(self, text: str) -> Sequence[InflectedForm]:
        # Mobile keyboards capitalize every line, so lowercase forms are generated too.
        lower = text[:1].lower() + text[1:]
        if _is_auto_capitalized(text):
            return [*phrases.generate_forms(lower), *phrases.parse_surface_form(text)]
        if text[1:].islower() and not _is_proper_name(text):
            return [*phrases.generate_forms(text), *phrases.generate_forms(lower)]
        return phrases.generate_forms(text)

    def _build_inflected_patterns(
        self, elements: list[str | PatternElement]
    ) -> Iterable[PhrasePattern]:
        return patterns.build_patterns(elements)

    def _can_start_sentence(self, form: InflectedForm) -> bool:
        return not form.tags & {"gent", "loct", "loc2", "1per", "2per", "impr", "neut"}

    def _filter_forms(
        self, forms: Sequence[InflectedForm], before: list[str]
    ) -> list[InflectedForm]:
        return context.filter_forms(forms, before)

    def _is_valid_in_context(
        self, phrase: str, written: str, before: str, after: list[str]
    ) -> bool:
        phrase_text, words = self.to_plain_text(phrase), get_trailing_words(before)
        is_quoted = before.endswith(("«", "„", '"'))
        if is_quoted or not re.match("[а-я]", normalize_for_matching(written)):
            return True
        if words and written != phrase_text and _is_auto_capitalized(written):
            return False
        forms = phrases.parse_as_form_of(phrase_text, written)
        return bool(forms) and context.is_valid_in_context(forms, words, after)

    def _find_noun_phrase_ranges(self, words: list[str]) -> Iterable[tuple[int, int]]:
        return find_noun_phrase_ranges(words)

    def build_sentence_end(self, closers: str) -> str:
        return closers + "."

    def _is_abbreviation(self, word: str, before: str) -> bool:
        if len(word) == 1 and word.isupper():
            return not _LETTER_LABEL_CONTEXT.search(before.lower())
        # «им» is a pronoun in «Он помог им.», but an abbreviation in «театр им. Пушкина».
        if word == "им":
            return bool(_NAMED_AFTER.search(before) or _NAMED_AFTER.search(before.lower()))
        return normalize_for_matching(word) in _ABBREVIATIONS


def _is_proper_name(text: str) -> bool:
    words = WORD.findall(text)
    first = parse_word(words[0])[0] if words else None
    return not first or not first.is_known or bool(first.tags & NAME_TAGS)


def _is_auto_capitalized(text: str) -> bool:
    """Return whether `text` is capitalized but is not a name, as «Поездка в Тулу» or «Опоздать».

    False for «Красная площадь» and «Колобок», which may be names.
    """
    first, *rest = WORD.findall(text) or [""]
    if not first.istitle() or _is_proper_name(text) or (rest and not rest[0].islower()):
        return False
    tags = parse_word(first)[0].tags
    return bool(tags & {"INFN", "PREP", "ADVB"} or (rest and {"NOUN", "inan"} <= tags))


LANGUAGE = Russian()
