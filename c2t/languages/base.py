"""The `Language` interface that decoding uses, and its language-independent implementation."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from razdel import sentenize

from c2t.languages import notation
from c2t.languages.blocklists import Blocklists
from c2t.languages.lesson_keywords import LessonKeywords
from c2t.languages.list_keywords import ListKeywords
from c2t.languages.notation import PhraseVariant, Placeholder
from c2t.languages.part_of_speech import PartOfSpeechConstraint
from c2t.languages.pattern import PatternElement, PhrasePattern, Words
from c2t.languages.prompt_templates import PromptTemplates
from c2t.languages.remote_templates import RemoteTemplates
from c2t.languages.request_keywords import RequestKeywords
from c2t.languages.text import (
    SENTENCE_END,
    SENTENCE_TERMINATORS,
    TOKEN,
    WORD,
    capitalize_first_word,
    get_last_word,
    get_trailing_words,
    has_sentence_end,
    normalize_for_matching,
    strip_stress,
)
from c2t.story import Placement

MAX_FORMS = 8
MAX_SPELLINGS = 60
_PERSONS = tuple(range(6))
_LAST_WORD_AND_SENTENCE_END = re.compile(rf"(\w*){SENTENCE_END}$")
_WORD_RUN = re.compile(rf"{WORD.pattern}(?: {WORD.pattern})*")
_PERIOD_BEFORE_WORD = re.compile(r"\.(?=\s+(\w))")
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_OPENING_QUOTE = re.compile(r'(?:^|\s)[«„“"]$')


class InflectedForm(NamedTuple):
    """A surface form of a phrase with its grammatical tags, such as case or tense."""

    text: str
    tags: frozenset[str]


class Language(ABC):
    code: str
    conjunction: str
    """A conjunction that can precede any phrase: the baseline that an insertion must outscore."""
    generic_connectors: frozenset[str]
    """Words that can precede any phrase, and so are no evidence that the phrase fits."""
    phrase_prefix_words: frozenset[str]
    """Short words that often precede a phrase and never end a sentence."""
    noun_markers: frozenset[str]
    """The `phrase_prefix_words` that must be followed by a noun, not by another prefix word."""
    function_words: frozenset[str]
    """Words that are exempt from repetition penalties."""
    placeholder_abbreviation: re.Pattern[str]
    """Matches a normalized placeholder abbreviation, such as `sth`, that is invalid in output."""
    request_keywords: RequestKeywords
    intent_examples: Sequence[tuple[str, str]]
    """Few-shot examples for the intent classifier, as (message, label)."""
    lesson_keywords: LessonKeywords
    list_keywords: ListKeywords
    prompt_templates: PromptTemplates
    remote_templates: RemoteTemplates
    blocklists: Blocklists
    boilerplate_pattern: re.Pattern[str]
    """Matches web page boilerplate in normalized text."""

    def __init__(self, parts_of_speech: Mapping[str, str] | None = None) -> None:
        """`parts_of_speech` restricts the forms of its keys, which are phrases."""
        self._constraints = {
            phrase: PartOfSpeechConstraint(
                phrase, name, self._get_word_forms, self._can_be_part_of_speech
            )
            for phrase, name in (parts_of_speech or {}).items()
        }
        # Cached because the decoder queries the same few phrases for every token.
        self._get_variants = lru_cache(2_000)(self._parse_variants)
        self._get_candidates = lru_cache(2_000)(self._generate_candidates)
        self.get_patterns = lru_cache(2_000)(self._build_patterns)

    # Word-level methods: lemmas, word classes and names.

    def get_lemmas(self, word: str) -> frozenset[str]:
        """Return the lemmas of `word`. The classic method matches a phrase's first word by them."""
        return frozenset({normalize_for_matching(word)})

    @abstractmethod
    def get_headwords(self, word: str) -> frozenset[str]:
        """Return the probable dictionary forms of the normalized `word`: "leave" for "leaving"."""

    @abstractmethod
    def get_word_class(self, word: str) -> str:
        """Return the most probable context-free class: noun, verb, adjective, adverb or other."""

    @abstractmethod
    def is_character_name(self, word: str, before: str, next_word: str) -> bool:
        """Return whether the capitalized `word`, between `before` and `next_word`, is a name."""

    def get_base_name(self, word: str, text: str) -> str:
        """Return the dictionary form of the name `word`, which may also occur in `text`."""
        return word

    def get_name_forms(self, name: str) -> dict[str, str]:
        """Return the forms of the dictionary form `name`, by grammatical case."""
        return {"": name}

    def select_case(self, cases: Sequence[str], before: str) -> str:
        """Return the most probable of `cases` for an ambiguous name form after `before`."""
        return cases[0]

    def is_proper_noun(self, word: str) -> bool:
        """Return whether `word`, capitalized at the start of a sentence, is probably a name."""
        return not self.request_keywords.is_word(normalize_for_matching(word))

    def is_past_tense(self, word: str) -> bool:
        """Return whether the noun modifier `word` can also be parsed as a past tense verb."""
        return False

    def find_noun_phrases(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the character spans of simple noun phrases in `text`. Spans may be nested."""
        for word_run in _WORD_RUN.finditer(text):
            words = list(WORD.finditer(text, *word_run.span()))
            for first, end in self._find_noun_phrase_ranges(
                [normalize_for_matching(word[0]) for word in words]
            ):
                yield words[first].start(), words[end - 1].end()

    @abstractmethod
    def _find_noun_phrase_ranges(self, words: list[str]) -> Iterable[tuple[int, int]]:
        """Return noun phrase index ranges in `words`, a normalized run without punctuation."""

    def get_prefix_words_after(self, before: str) -> frozenset[str]:
        return (
            frozenset()
            if normalize_for_matching(get_last_word(before)) in self.noun_markers
            else self.phrase_prefix_words
        )

    def is_invalid_bigram(self, before: str, word: str) -> bool:
        """Return whether `word` is ungrammatical after `before`, as in "the the".

        Logit bias and guidance make such errors likely.
        """
        previous = normalize_for_matching(get_last_word(before))
        return (
            previous == normalize_for_matching(word)
            and previous in self.phrase_prefix_words | self.generic_connectors
        )

    # Phrases. Returned forms have no stress marks: `restore_stress` adds them.

    def normalize_notation(self, text: str) -> str:
        """Return the phrase list `text` with nonstandard spellings, such as of stress, replaced."""
        return text

    def to_plain_text(self, phrase: str) -> str:
        """Return `phrase` for use in a prompt, placeholders expanded: "run out of something"."""
        variant = self._get_variants(phrase)[0]
        return " ".join(part if isinstance(part, str) else part.full_text for part in variant)

    def to_dictionary_form(self, phrase: str) -> str:
        """Return the dictionary form of `phrase`, or `phrase` itself if that form is ambiguous."""
        return phrase

    def get_surface_forms(self, phrase: str, *, inflect: bool = True) -> tuple[str, ...]:
        """Return the context-free surface forms of `phrase`, the input or most probable first."""
        return tuple(
            _get_unique_texts(self._get_candidates(phrase, inflect, _PERSONS))[:MAX_SPELLINGS]
        )

    def get_normalized_forms(self, phrase: str) -> set[str]:
        return set(map(normalize_for_matching, self.get_surface_forms(phrase)))

    def get_context_forms(self, phrase: str, before: str, *, inflect: bool = True) -> list[str]:
        """Return up to `MAX_FORMS` forms of `phrase` that can follow `before`; possibly none."""
        candidates = self._get_candidates(phrase, inflect, self._get_person_indices(before))
        is_sentence_start = self.is_sentence_start(before)
        words = [] if is_sentence_start else get_trailing_words(before)
        forms = (
            filter(self._can_start_sentence, candidates)
            if is_sentence_start
            else self._filter_forms(candidates, words)
        )
        matching_texts = (
            text
            for text in _get_unique_texts(forms)
            if self._is_match_in_context(text, words, phrase, inflect)
        )
        texts = (
            map(capitalize_first_word, chain([candidates[0].text], matching_texts))
            if is_sentence_start
            else matching_texts
        )
        return list(dict.fromkeys(islice(texts, MAX_FORMS)))

    def _is_match_in_context(
        self, form: str, before: list[str], phrase: str, inflect: bool
    ) -> bool:
        """Return whether `form` still matches `phrase` after the words `before`.

        Context can make it a homograph: "building" is not a form of "build" after "the".
        """
        words = [*before, *TOKEN.findall(normalize_for_matching(form))]
        return any(
            pattern.match(words, len(before))
            for pattern in self.get_patterns(phrase, inflect=inflect)
        )

    def is_valid_placement(self, text: str, placement: Placement) -> bool:
        """Return False only if `placement` is missing or clearly ungrammatical in `text`."""
        if placement.start is None:
            return False
        before, written = text[: placement.start], text[placement.start : placement.end]
        rest = re.split(f"[{SENTENCE_TERMINATORS}]", text[placement.end :][:80], maxsplit=1)[0]
        return self._is_valid_in_context(
            placement.phrase,
            strip_stress(written),
            before,
            WORD.findall(normalize_for_matching(rest)),
        )

    def has_case_mismatch(self, phrase: str, before: str) -> bool | None:
        """Return whether the preposition that ends `before` cannot govern the case of `phrase`.

        Returns None if `before` does not end in a preposition.
        """
        return None

    def restore_stress(self, written: str, phrase: str) -> str:
        """Copy the stress marks of `phrase` to its form `written` where the position is certain."""
        return written

    def _parse_variants(self, phrase: str) -> list[PhraseVariant]:
        def is_minor_word(word: str) -> bool:
            word = normalize_for_matching(word).rstrip("?")
            return word in self.function_words or self._is_placeholder_word(word)

        texts = notation.expand_alternatives(
            self._extract_headword(strip_stress(phrase)),
            is_minor_word,
            lambda word: self.get_word_class(word) == "verb",
        )
        return [notation.parse_variant(text, self._parse_placeholder) for text in texts]

    def _generate_candidates(
        self, phrase: str, inflect: bool, persons: Sequence[int]
    ) -> list[InflectedForm]:
        """Return the forms of all variants, interleaved so that truncation retains each one."""
        variants = self._get_variants(phrase)
        texts = dict.fromkeys(
            notation.fill_placeholders(w, person) for person in persons for w in variants
        )
        form_lists = [
            [form for form in self._generate_forms(text) if inflect or form.text == text]
            for text in texts
        ]
        forms = [form for form in chain(*zip_longest(*form_lists)) if form]
        constraint = self._constraints.get(phrase)
        return [form for form in forms if not constraint or constraint.is_allowed(form.text)]

    def _can_be_part_of_speech(self, part_of_speech: str, words: Words, index: int) -> bool:
        return True

    @abstractmethod
    def _get_word_forms(self, word: str, part_of_speech: str) -> set[str]:
        """Return the normalized forms of `word` as `part_of_speech`, including `word`."""

    def _build_patterns(self, phrase: str, *, inflect: bool = True) -> list[PhrasePattern]:
        """Return the patterns that match an occurrence of `phrase`."""
        variants = self._get_variants(phrase)
        element_lists = [notation.tokenize_variant(variant) for variant in variants]
        patterns = [_build_literal_pattern(elements) for elements in element_lists]
        literal_tokens = TOKEN.findall(normalize_for_matching(phrase))
        if len(variants) == 1 and not any(
            map(self.placeholder_abbreviation.fullmatch, literal_tokens)
        ):
            # The literal "give someone a hand" is valid text too.
            patterns.insert(0, _build_literal_pattern(literal_tokens))
        if inflect:
            patterns += [
                pattern
                for elements in element_lists
                for pattern in self._build_inflected_patterns(elements)
            ]
        if constraint := self._constraints.get(phrase):
            patterns = list(map(constraint.restrict_pattern, patterns))
        return [pattern for pattern in dict.fromkeys(patterns) if pattern.elements]

    def _get_person_indices(self, before: str) -> tuple[int, ...]:
        """Return the indices into `Placeholder.substitutions` to try after `before`."""
        return _PERSONS[:2]

    def _extract_headword(self, phrase: str) -> str:
        """Return the headword if `phrase` is a list of one word's forms, otherwise `phrase`."""
        return phrase

    @abstractmethod
    def _is_placeholder_word(self, word: str) -> bool: ...

    @abstractmethod
    def _parse_placeholder(self, words: list[str], index: int) -> Placeholder | None: ...

    @abstractmethod
    def _generate_forms(self, text: str) -> Sequence[InflectedForm]:
        """Return the forms that are safe to generate, most probable first, including `text`."""

    @abstractmethod
    def _build_inflected_patterns(
        self, elements: list[str | PatternElement]
    ) -> Iterable[PhrasePattern]:
        """Return patterns for the accepted inflected forms, a superset of `_generate_forms`."""

    @abstractmethod
    def _can_start_sentence(self, form: InflectedForm) -> bool: ...

    @abstractmethod
    def _filter_forms(
        self, forms: Sequence[InflectedForm], before: list[str]
    ) -> list[InflectedForm]:
        """Return the `forms` that can follow the words `before` (empty after punctuation)."""

    @abstractmethod
    def _is_valid_in_context(
        self, phrase: str, written: str, before: str, after: list[str]
    ) -> bool:
        """Check `written` in context. `after` is the sentence's following words, normalized."""

    # Sentence boundary methods.

    @abstractmethod
    def build_sentence_end(self, closers: str) -> str:
        """Return a period and the closing quotes `closers`, in this language's order."""

    @abstractmethod
    def _is_abbreviation(self, word: str, before: str) -> bool:
        """Return whether a period after `word` marks an abbreviation or an initial."""

    def is_sentence_end(self, text: str) -> bool:
        tail = text[-60:]
        end = _LAST_WORD_AND_SENTENCE_END.search(tail) if has_sentence_end(tail) else None
        return bool(
            end and (end[2] != "." or not self._is_abbreviation(end[1], tail[: end.start()]))
        )

    def is_sentence_start(self, before: str) -> bool:
        """Return whether the word after `before` starts a sentence and must be capitalized."""
        before = _OPENING_QUOTE.sub("", before.rstrip()[-80:]).rstrip()
        return not before or self.is_sentence_end(before)

    def find_sentence_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the character span of each sentence in `text`."""
        boundaries = {sentence.stop for sentence in sentenize(text)}
        boundaries |= {
            period.end() for period in _PERIOD_BEFORE_WORD.finditer(text) if period[1].isupper()
        }
        ends = [
            end for end in sorted(boundaries) if self.is_sentence_end(text[max(end - 60, 0) : end])
        ]
        segments = pairwise([0, *ends, len(text)])
        return [words.span() for a, b in segments if (words := _TRIMMED.search(text, a, b))]


def _get_unique_texts(forms: Iterable[InflectedForm]) -> list[str]:
    return list(dict.fromkeys(form.text for form in forms))


def _build_literal_pattern(elements: Sequence[str | PatternElement]) -> PhrasePattern:
    return PhrasePattern(
        tuple(frozenset({normalize_for_matching(u)}) if isinstance(u, str) else u for u in elements)
    )
