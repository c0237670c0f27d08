"""Checks a draft with the phrase matcher, the grammar and the output filter of local decoding."""

import re
from dataclasses import dataclass
from functools import cache

from c2t.decoding.config import RequestConfig
from c2t.decoding.phrase_hints import format_phrase_list
from c2t.decoding.prompt import get_target_word_count
from c2t.languages.matching import find_occurrences, locate_phrases
from c2t.languages.text import WORD, normalize_for_matching
from c2t.safety import OutputFilter
from c2t.story import Placement

_LENGTH_TOLERANCE = 0.2
# For a lower target word count, only the upper length limit is checked.
_MIN_CHECKED_WORD_COUNT = 100
_SHORT_STORY_MARGIN_WORDS = 40
_OTHER_SCRIPT_PATTERN = re.compile(r"(?![\u0000-\u052f\u1e00-\u1eff\u2070-\u218f])[^\W\d_]")


@dataclass(frozen=True)
class Draft:
    response: str
    text: str
    """The prompt and the continuation, without the rejected sentences."""
    placements: dict[int, Placement]
    """The validly placed phrases by index, in text order."""
    feedback: tuple[str, ...]
    """One repair instruction per kind of defect. Empty if the draft is valid."""
    is_usable: bool
    """False if the continuation is empty or most of it was rejected."""
    defect_count: int
    length_error: int
    """Number of words by which the length is outside the tolerated range."""

    @property
    def sort_key(self) -> tuple[bool, int, int]:
        """The key that ranks drafts by their defects. Lower is better."""
        return not self.is_usable, self.defect_count, self.length_error


class DraftValidator:
    def __init__(self, config: RequestConfig) -> None:
        self._config = config
        storyline, language = config.storyline, config.language
        self._start = len(storyline.prompt)
        self.output_filter = OutputFilter(language, storyline, config.options.style)
        self.target_word_count = get_target_word_count(storyline, config.options, language)
        self._request_text = normalize_for_matching(
            f"{storyline} {storyline.subject} {storyline.wish} {storyline.notes} {storyline.past}"
        )
        # Cached because `remove_blocked_sentences` rechecks the same sentences after every streamed
        # chunk.
        self._is_blocked = cache(self._is_sentence_blocked)

    def validate(self, response: str, text: str, *, is_truncated: bool) -> Draft:
        """Check `text`, which is the prompt plus the story that was extracted from `response`."""
        storyline, language = self._config.storyline, self._config.language
        templates = language.remote_templates
        blocked_spans = self._find_blocked_spans(text)
        allowed_text = self._remove_spans(text, blocked_spans)
        placements = self.locate_valid_phrases(allowed_text)
        missing_phrases = [p for i, p in enumerate(storyline.phrases) if i not in placements]
        feedback = self._describe_missing_phrases(allowed_text, missing_phrases)
        word_count = len(WORD.findall(text, self._start))
        length_error = self._get_length_error(word_count) + is_truncated
        if length_error:
            feedback.append(
                templates.length_feedback.format(actual=word_count, expected=self.target_word_count)
            )
        feedback += self._describe_blocked_sentences([text[a:b] for a, b in blocked_spans])
        return Draft(
            response,
            allowed_text,
            placements,
            tuple(feedback),
            is_usable=len(WORD.findall(allowed_text, self._start)) >= max(word_count / 2, 1),
            defect_count=len(missing_phrases) + len(blocked_spans),
            length_error=length_error,
        )

    def remove_blocked_sentences(self, text: str) -> str:
        return self._remove_spans(text, self._find_blocked_spans(text))

    def remove_ungrammatical_sentences(self, draft: Draft) -> str:
        """Return the text without the sentences that have an unplaced phrase in a wrong form."""
        text, language = draft.text, self._config.language
        offsets = [
            occurrence.start or 0
            for index, phrase in enumerate(self._config.storyline.phrases)
            if index not in draft.placements
            for occurrence in self._find_occurrences(text, phrase)
            if not language.is_valid_placement(text, occurrence)
        ]
        spans = [
            (start, end)
            for start, end in self._find_sentence_spans(text)
            if any(start <= offset < end for offset in offsets)
        ]
        return self._remove_spans(text, spans)

    def locate_valid_phrases(self, text: str) -> dict[int, Placement]:
        """Return the grammatical placements by phrase index, in text order."""
        config, phrases = self._config, self._config.storyline.phrases
        order = self._infer_order(text) if config.options.any_order else range(len(phrases))
        placements = locate_phrases(
            text,
            [phrases[index] for index in order],
            config.language,
            self._start,
            inflect=config.options.inflect,
            check_grammar=True,
        )
        return {
            index: placement
            for index, placement in zip(order, placements, strict=True)
            if placement.status != "missing"
        }

    def _infer_order(self, text: str) -> list[int]:
        """Return the indices of the phrases that occur in `text`, in text order.

        Longer phrases are matched first, so that "cat" does not take the span of "black cat".
        """
        phrases, language = self._config.storyline.phrases, self._config.language
        spans: dict[int, tuple[int, int]] = {}
        for index in sorted(range(len(phrases)), key=lambda index: -len(phrases[index])):
            for occurrence in self._find_occurrences(text, phrases[index]):
                start, end = occurrence.start or 0, occurrence.end or 0
                is_disjoint = all(end <= a or b <= start for a, b in spans.values())
                if is_disjoint and language.is_valid_placement(text, occurrence):
                    spans[index] = start, end
                    break
        return sorted(spans, key=spans.__getitem__)

    def _describe_missing_phrases(self, text: str, missing_phrases: list[str]) -> list[str]:
        storyline, language = self._config.storyline, self._config.language
        templates = language.remote_templates
        phrases_by_template: dict[str, list[str]] = {}
        for phrase in missing_phrases:
            occurrences = self._find_occurrences(text, phrase)
            is_valid = any(language.is_valid_placement(text, match) for match in occurrences)
            if is_valid and not self._config.options.any_order:
                phrases_by_template[templates.out_of_order_feedback] = list(storyline.phrases)
            elif occurrences and not is_valid:
                phrases_by_template.setdefault(templates.ungrammatical_feedback, []).append(phrase)
            else:
                phrases_by_template.setdefault(templates.missing_feedback, []).append(phrase)
        return [
            template.format(phrases=format_phrase_list(phrases, language, storyline.hints))
            for template, phrases in phrases_by_template.items()
        ]

    def _describe_blocked_sentences(self, sentences: list[str]) -> list[str]:
        language = self._config.language
        templates, quote = (
            language.remote_templates,
            language.prompt_templates.quote_template.format,
        )
        facts: list[str] = []
        other_sentences = []
        for sentence in sentences:
            if invented_facts := self.output_filter.find_invented_facts(sentence):
                facts += invented_facts
            else:
                other_sentences.append(quote(sentence))
        feedback = []
        if facts:
            feedback.append(templates.invented_facts_feedback.format(facts="; ".join(facts)))
        if other_sentences:
            feedback.append(templates.blocked_feedback.format(sentences=" ".join(other_sentences)))
        return feedback

    def _get_length_error(self, word_count: int) -> int:
        target = self.target_word_count
        if target < _MIN_CHECKED_WORD_COUNT:
            return max(word_count - 2 * target - _SHORT_STORY_MARGIN_WORDS, 0)
        return max(abs(word_count - target) - round(_LENGTH_TOLERANCE * target), 0)

    def _find_occurrences(self, text: str, phrase: str) -> list[Placement]:
        language, inflect = self._config.language, self._config.options.inflect
        return find_occurrences(text, phrase, language, self._start, inflect=inflect)

    def _find_sentence_spans(self, text: str) -> list[tuple[int, int]]:
        """Return the continuation's sentence spans. The first may complete a prompt's sentence."""
        spans = self._config.language.find_sentence_spans(text)
        return [(max(start, self._start), end) for start, end in spans if end > self._start]

    def _find_blocked_spans(self, text: str) -> list[tuple[int, int]]:
        return [(a, b) for a, b in self._find_sentence_spans(text) if self._is_blocked(text[a:b])]

    def _is_sentence_blocked(self, sentence: str) -> bool:
        return self.output_filter.is_text_blocked(sentence) or self._has_disallowed_script(sentence)

    def _has_disallowed_script(self, sentence: str) -> bool:
        """Return whether `sentence` is in a script other than the story language's."""
        letter = f"[{self._config.language.prompt_templates.allowed_letters}]"
        words = [word for word in WORD.findall(sentence) if not word.isdigit()]
        other_script_words = [
            word
            for word in words
            if not re.search(letter, word)
            and normalize_for_matching(word) not in self._request_text
        ]
        return len(other_script_words) > len(words) / 2 or any(
            normalize_for_matching(character) not in self._request_text
            for character in _OTHER_SCRIPT_PATTERN.findall(sentence)
        )

    def _remove_spans(self, text: str, spans: list[tuple[int, int]]) -> str:
        language = self._config.language
        for start, end in reversed(spans):
            before, after = text[:start], text[end:]
            if start == self._start and not language.is_sentence_start(before):
                text = before + ("." if before[-1].isalnum() else "") + after
            elif after.startswith("\n") or not after:
                text = before.rstrip() + after
            else:
                text = before + after.lstrip()
        return text.strip()
