"""The decoding loop for long stories: free generation in sections, and repair for late phrases."""

from dataclasses import replace

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.section_plan import (
    Section,
    build_section_instruction,
    format_section_phrases,
    plan_sections,
    select_section_phrases,
)
from c2t.decoding.smooth.base_model.method import generate_fallback_sentence
from c2t.decoding.smooth.chat_model.line_breaks import (
    PARAGRAPH_BREAK,
    Boundary,
    append_paragraph_break,
    predict_boundary,
)
from c2t.decoding.smooth.chat_model.phrase_schedule import SentenceSpec, get_sentence_word_count
from c2t.decoding.smooth.chat_model.sentence_search import search_sentence
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import strip_stress

_MIN_PARAGRAPH_WORDS, _MAX_PARAGRAPH_WORDS = 25, 100
_MAX_EXTRA_SECTIONS = 3  # Sections added if the model ends its turns before the target length.
_MAX_SHORTFALL_FRACTION = 0.1
_MAX_ENDING_RATIO, _MAX_LENGTH_RATIO = 1.6, 1.12  # Relative to the planned word counts.
_MAX_PINNED_FRACTION = 0.45  # Maximum pinned prefix, as a fraction of the context window.


class LongStoryDecoder:
    def __init__(self, state: GenerationState) -> None:
        self._state, self._config = state, state.config
        self._templates = state.config.language.prompt_templates
        self._plan = plan_sections(state.config)
        self._sentence_word_count = get_sentence_word_count(state)
        self._prefix = state.sequence
        """The next sentence's context: `state.sequence`, plus any pending break or user turn."""

    def decode(self) -> DecodingGenerator[None]:
        """Generate the story. The first section's instruction is in the chat prompt."""
        first_section, *later_sections = self._plan.sections
        yield from self._generate_section(first_section)
        for section in later_sections:
            yield from self._start_section(section)
        body_word_count = self._plan.sections[-1].end_offset
        for _ in range(_MAX_EXTRA_SECTIONS):
            if self._count_words() < (1 - _MAX_SHORTFALL_FRACTION) * body_word_count:
                instruction = self._templates.next_event_instruction
                yield from self._start_section(Section(instruction, 0, body_word_count))
        while self._state.get_pending_phrases():
            yield from self._generate_phrase_sentence()
        if self._plan.ending_word_count:
            yield from self._generate_ending()

    def _start_section(self, section: Section) -> DecodingGenerator[None]:
        section = section._replace(start_offset=self._count_words())
        if not self._has_word_budget(section.end_offset):
            return
        phrases = select_section_phrases(self._plan, section, self._state.get_pending_phrases())
        self._start_turn(build_section_instruction(self._config, section, phrases))
        yield from self._generate_section(section)

    def _generate_section(self, section: Section) -> DecodingGenerator[None]:
        """Generate up to `section.end_offset`, or until the model ends its turn."""
        state = self._state
        while self._has_word_budget(section.end_offset):
            phrases = select_section_phrases(self._plan, section, state.get_pending_phrases())
            if phrases and self._is_next_phrase_overdue():
                yield from self._generate_phrase_sentence()
            elif not (
                yield from self._generate_unconstrained_sentence(phrase_count=int(bool(phrases)))
            ):
                return
            if (yield from self._apply_boundary()) == "turn":
                return

    def _generate_ending(self) -> DecodingGenerator[None]:
        templates, word_count = self._templates, self._plan.ending_word_count
        instructions = templates.ending_instruction_by_style
        instruction = instructions.get(self._config.options.style, instructions["auto"])
        self._start_turn(f"{instruction} {templates.length_instruction.format(words=word_count)}")
        # The ending may exceed its planned length while one more sentence fits within the length
        # tolerance.
        story_word_count = self._plan.sections[-1].end_offset + word_count
        end_offset = min(
            self._count_words() + _MAX_ENDING_RATIO * word_count,
            _MAX_LENGTH_RATIO * story_word_count - self._sentence_word_count,
        )
        while self._has_word_budget(end_offset):
            if not (yield from self._generate_unconstrained_sentence(can_conclude=True)):
                break
            if (yield from self._apply_boundary(can_break=False)) == "turn":
                if self._is_ending_acceptable():
                    return
                break
        instructions = templates.last_sentence_instruction_by_style
        instruction = instructions.get(self._config.options.style, instructions["auto"])
        spec = SentenceSpec(self._sentence_word_count, is_final=True)
        yield from self._generate_instructed_sentence(instruction, spec)

    def _is_ending_acceptable(self) -> bool:
        if self._config.options.style != "bedtime":
            return True
        text = self._state.sequence.text
        start, _ = self._config.language.find_sentence_spans(text)[-2:][0]
        return self._templates.is_valid_bedtime_ending(text[start:])

    def _generate_unconstrained_sentence(
        self, phrase_count: int = 0, *, can_conclude: bool = False
    ) -> DecodingGenerator[bool]:
        """Sample and commit an unconstrained sentence. Return False if no candidate is valid."""
        state = self._state
        spec = SentenceSpec(
            self._sentence_word_count, phrase_count, is_free=True, can_conclude=can_conclude
        )
        sentence = yield from search_sentence(
            state, state.get_pending_phrases(), spec, lambda _: self._prefix
        )
        if sentence:
            state.sequence = self._prefix = sentence.sequence
        return bool(sentence)

    def _generate_phrase_sentence(self) -> DecodingGenerator[None]:
        state = self._state
        pending_phrases = state.get_pending_phrases()
        phrase = format_section_phrases(self._config, list(pending_phrases.values())[:1])
        instruction = self._templates.phrase_sentence_instruction.format(phrase=phrase)
        spec = SentenceSpec(self._sentence_word_count, phrase_count=1)
        if not (yield from self._generate_instructed_sentence(instruction, spec)):
            yield from generate_fallback_sentence(state, pending_phrases)
            self._prefix = state.sequence

    def _generate_instructed_sentence(
        self, instruction: str, spec: SentenceSpec
    ) -> DecodingGenerator[bool]:
        """Request one sentence in a temporary turn, and commit it without that turn."""
        state, prefix = self._state, self._prefix
        separator = "" if prefix.text[-1:].isspace() or not prefix.text else " "
        context = self._append_user_turn(state.sequence, instruction, prefix.text + separator)
        sentence = yield from search_sentence(
            state, state.get_pending_phrases(), spec, lambda _: context
        )
        if sentence:
            text = separator + sentence.sequence.text[len(context.text) :]
            token_ids = self._config.vocabulary.encode_continuation(strip_stress(text))
            state.sequence = self._prefix = prefix.concat(
                tuple(token_ids), text, requires_word_boundary=True
            )
        return bool(sentence)

    def _apply_boundary(self, *, can_break: bool = True) -> DecodingGenerator[Boundary]:
        """Predict the boundary after the last sentence, and insert a paragraph break if needed."""
        sequence = self._state.sequence
        boundary = yield from predict_boundary(self._config, sequence)
        min_word_count = _MIN_PARAGRAPH_WORDS if boundary == "paragraph" else _MAX_PARAGRAPH_WORDS
        if can_break and self._count_paragraph_words() >= min_word_count:
            self._prefix = append_paragraph_break(self._config.vocabulary, sequence)
        return boundary

    def _start_turn(self, instruction: str) -> None:
        """Append a user turn, and pin the first section, which introduces the characters."""
        sequence = self._state.sequence
        if sequence.pinned_prefix_length == self._state.prompt.pinned_prefix_length:
            max_length = round(_MAX_PINNED_FRACTION * self._config.max_context_length)
            pinned_length = max(min(len(sequence), max_length), sequence.pinned_prefix_length)
            sequence = replace(sequence, pinned_prefix_length=pinned_length)
        is_new_paragraph = self._count_paragraph_words() >= _MIN_PARAGRAPH_WORDS
        text = sequence.text + (PARAGRAPH_BREAK if is_new_paragraph else " ")
        self._prefix = self._append_user_turn(sequence, instruction, text.lstrip())

    def _append_user_turn(
        self, sequence: TokenSequence, instruction: str, text: str
    ) -> TokenSequence:
        chat_template = self._config.vocabulary.chat_template
        assert chat_template
        token_ids = (*sequence.token_ids, *chat_template.encode_user_turn(instruction))
        return replace(sequence, token_ids=token_ids, text=text, requires_word_boundary=False)

    def _is_next_phrase_overdue(self) -> bool:
        """Return whether the next phrase is past its deadline.

        Always False for the first sentence, which may have to complete the user's prompt.
        """
        deadline = self._plan.phrase_deadlines[len(self._state.placed_phrases)]
        return self._count_words() >= max(deadline, 1)

    def _has_word_budget(self, end_offset: float) -> bool:
        return self._count_words() + self._sentence_word_count / 2 < end_offset

    def _count_words(self) -> int:
        return len(self._state.sequence.text[len(self._state.prompt.text) :].split())

    def _count_paragraph_words(self) -> int:
        return len(self._state.text.rpartition(PARAGRAPH_BREAK)[2].split())
