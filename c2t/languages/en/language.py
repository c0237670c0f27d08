"""English `Language`: verb agreement with the preceding words, and selection of "a" or "an"."""

import re
from collections.abc import Iterable, Sequence

from c2t.languages.base import InflectedForm, Language
from c2t.languages.en.blocklists import BLOCKLISTS, BOILERPLATE_PATTERN
from c2t.languages.en.grammar import (
    context,
    lexicon,
    parts_of_speech,
    patterns,
    phrases,
    placeholders,
)
from c2t.languages.en.grammar.noun_phrases import find_noun_phrase_ranges
from c2t.languages.en.grammar.slot_notation import rewrite_slots
from c2t.languages.en.grammar.syntax import parse_structure
from c2t.languages.en.grammar.words import (
    ARTICLES,
    AUXILIARIES,
    CLOSED_CLASS_WORDS,
    DETERMINERS,
    MODALS,
    SUBJECTS,
    get_indefinite_article,
)
from c2t.languages.en.intent_examples import INTENT_EXAMPLES
from c2t.languages.en.lesson_keywords import LESSON_KEYWORDS
from c2t.languages.en.list_keywords import LIST_KEYWORDS
from c2t.languages.en.prompt_templates import PROMPT_TEMPLATES
from c2t.languages.en.remote_templates import REMOTE_TEMPLATES
from c2t.languages.en.request_keywords import REQUEST_KEYWORDS
from c2t.languages.notation import Placeholder
from c2t.languages.pattern import PatternElement, PhrasePattern, Words
from c2t.languages.text import (
    WORD,
    get_last_word,
    get_trailing_words,
    normalize_for_matching,
    to_word_set,
)

_INVALID_AFTER_ARTICLE = to_word_set("of on at in to for with from by into and or is was")
_SUBJECT = re.compile(rf"\b(?:{'|'.join(SUBJECTS)})\b")

# Matches a list of one word's forms: "go - went - gone", "child (children)".
_LIST_OF_FORMS = re.compile(r"\w+(?: ?[-–—,/(] ?\w+){1,3}\)?")
_TITLES = to_word_set(
    "Mr Mrs Ms Mx Dr Prof St Jr Sr Mt Ft Gen Sen Rep Gov Pres Lt Sgt Capt Cpt Col Maj Adm Cmdr Cpl "
    "Pvt Rev Fr Hon Insp Det Supt Messrs Mme Mlle Inc Jan Feb Aug Sept Oct Nov Dec"
)
_ABBREVIATIONS = to_word_set("mr mrs ms dr prof vs approx cf viz")
_LOWER_CASE_INITIAL = re.compile(r"(?:\b(?:e|e\.g|i|i\.e)|\d ?[ap])$")
_LETTER_LABEL_CONTEXT = re.compile(
    r"\b(?:an?|plan|point|vitamin|grade|class|letter|type|size|gate|room|row|block|section|option"
    r"|team|group|platform|planet|exhibit|building|from [a-z] to) $"
)


class English(Language):
    code = "en"
    conjunction = "and"
    generic_connectors = to_word_set("and or this also")
    noun_markers = DETERMINERS
    phrase_prefix_words = DETERMINERS | to_word_set(
        "of in on at to for with from by into about like is was"
    )
    function_words = phrase_prefix_words | to_word_set(
        "and or but if as than that which who i he she we they it her him are were be been has "
        "have had not"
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

    def get_headwords(self, word: str) -> frozenset[str]:
        return lexicon.get_headwords(word.removesuffix("'s"))

    def get_word_class(self, word: str) -> str:
        word = normalize_for_matching(word)
        if word in CLOSED_CLASS_WORDS - AUXILIARIES:
            return "other"
        if word in AUXILIARIES or parse_structure([word]).is_verb_only:
            return "verb"
        if lexicon.get_inflection_tags(word) & {
            "past",
            "ing",
            "participle",
        } and not lexicon.has_part_of_speech("noun", word):
            return "verb"
        if lexicon.has_part_of_speech("adj", word):
            return "adjective"
        return (
            "adverb"
            if lexicon.has_part_of_speech("adv", word)
            and not lexicon.has_part_of_speech("noun", word)
            else "noun"
        )

    def is_character_name(self, word: str, before: str, next_word: str) -> bool:
        lowercase = word.lower()
        if lowercase in CLOSED_CLASS_WORDS or word in _TITLES:
            return False
        if get_trailing_words(before, 1) in (["named"], ["called"]):
            return True
        is_subject = next_word in ("and", "'s") or (
            next_word.islower() and self.get_word_class(next_word) == "verb"
        )
        if self.is_sentence_start(before):
            is_common_word = lexicon.is_known(lowercase) and (
                lowercase.endswith(("s", "ly", "men", "children", "people"))
                or self.get_word_class(word) != "noun"
            )
            return is_subject and not is_common_word
        previous_word = "".join(get_trailing_words(before, 1))
        return previous_word not in ("in", "on", "the") and (
            is_subject or previous_word not in self.phrase_prefix_words
        )

    def is_past_tense(self, word: str) -> bool:
        return "past" in lexicon.get_inflection_tags(normalize_for_matching(word))

    def _find_noun_phrase_ranges(self, words: list[str]) -> Iterable[tuple[int, int]]:
        return find_noun_phrase_ranges(words)

    def is_invalid_bigram(self, before: str, word: str) -> bool:
        previous = normalize_for_matching(get_last_word(before))
        if previous in DETERMINERS and normalize_for_matching(word) in ARTICLES:
            return True
        if previous in ARTICLES and normalize_for_matching(word) in _INVALID_AFTER_ARTICLE:
            return True
        is_wrong_article = previous in ("a", "an") and previous != get_indefinite_article(word)
        return is_wrong_article or super().is_invalid_bigram(before, word)

    def to_dictionary_form(self, phrase: str) -> str:
        return phrases.to_dictionary_form(phrase)

    def _get_word_forms(self, word: str, part_of_speech: str) -> set[str]:
        return parts_of_speech.get_word_forms(word, part_of_speech)

    def _can_be_part_of_speech(self, part_of_speech: str, words: Words, index: int) -> bool:
        return parts_of_speech.can_be_part_of_speech(part_of_speech, words, index)

    def _extract_headword(self, phrase: str) -> str:
        phrase = rewrite_slots(phrase)
        first, *others = WORD.findall(phrase) or [""]
        verb = lexicon.get_verb_forms(normalize_for_matching(first)) or ()
        forms = {
            *lexicon.get_plurals(normalize_for_matching(first)),
            *(form for column in verb for form in column),
        }
        is_list = (
            others
            and _LIST_OF_FORMS.fullmatch(phrase)
            and {*map(normalize_for_matching, others)} <= forms
        )
        return first if is_list else phrase

    def _is_placeholder_word(self, word: str) -> bool:
        return placeholders.is_placeholder(word) or word in ("do", "doing", "up", "out", "off")

    def _parse_placeholder(self, words: list[str], index: int) -> Placeholder | None:
        return placeholders.parse_placeholder(words, index)

    def _get_person_indices(self, before: str) -> tuple[int, ...]:
        subjects = _SUBJECT.findall(normalize_for_matching(before[-120:]))
        person_index = SUBJECTS.index(subjects[-1]) if subjects else 0
        return person_index, int(person_index == 0)

    def _generate_forms(self, text: str) -> Sequence[InflectedForm]:
        # Mobile keyboards capitalize every line, so lowercase forms are generated too.
        word = WORD.match(text)
        is_closed_class = (
            word
            and word[0].istitle()
            and normalize_for_matching(word[0]) in CLOSED_CLASS_WORDS - MODALS - {"i"}
        )
        if (
            word
            and text[1:].islower()
            and (is_closed_class or lexicon.is_known(normalize_for_matching(word[0])))
        ):
            lower = phrases.generate_forms(text.lower())
            if (
                is_closed_class
                or parse_structure(WORD.findall(normalize_for_matching(text))).is_verb_only
            ):
                return [*lower, *([lower[0]._replace(text=text)] * (text != text.lower()))]
            return list(dict.fromkeys([*phrases.generate_forms(text), *lower]))
        return phrases.generate_forms(text)

    def _build_inflected_patterns(
        self, elements: list[str | PatternElement]
    ) -> Iterable[PhrasePattern]:
        return patterns.build_patterns(elements)

    def _can_start_sentence(self, form: InflectedForm) -> bool:
        return form.tags <= {"singular", "plural", "base", "ing", "other", "clause"}

    def _filter_forms(
        self, forms: Sequence[InflectedForm], before: list[str]
    ) -> list[InflectedForm]:
        return context.filter_forms(forms, before)

    def _is_valid_in_context(
        self, phrase: str, written: str, before: str, after: list[str]
    ) -> bool:
        if self.is_sentence_start(before) or get_last_word(before.rstrip()) in ("Will", "May"):
            return True
        # Gap contents do not affect the form, so forms are compared by their first word.
        first_word, phrase_words = (
            normalize_for_matching(written).split()[0],
            WORD.findall(normalize_for_matching(phrase)),
        )
        is_compound = (
            len(phrase_words) > 1
            and CLOSED_CLASS_WORDS.isdisjoint(phrase_words)
            and lexicon.has_part_of_speech("noun", phrase_words[0])
        )
        if (
            is_compound
            and first_word != phrase_words[0]
            and normalize_for_matching(get_last_word(before.rstrip())) in DETERMINERS
        ):
            # "A deserted island" does not match the compound "desert island".
            return not lexicon.get_inflection_tags(first_word)
        matching_forms = (
            form
            for form in self._get_candidates(phrase, True, (0,))
            if normalize_for_matching(form.text).split()[0] == first_word
        )
        return context.is_valid_in_context(
            written,
            frozenset().union(*(form.tags for form in matching_forms)),
            get_trailing_words(before),
        )

    def build_sentence_end(self, closers: str) -> str:
        return closers + "." if closers.endswith((")", "]")) else "." + closers

    def _is_abbreviation(self, word: str, before: str) -> bool:
        if len(word) != 1 or not word.isalpha():
            return word in _TITLES or word in _ABBREVIATIONS
        if word.islower():
            return bool(_LOWER_CASE_INITIAL.search(before + word))
        if re.search(r"\b[A-Z]\. ?$", before):
            return True
        return (
            word != "I"
            and not before[-1:].strip(' "“(')
            and not _LETTER_LABEL_CONTEXT.search(before.lower())
        )


LANGUAGE = English()
