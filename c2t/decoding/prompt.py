"""Builds the causal LM's prompt. For a chat model it starts with a chat prompt that is not output.

The chat prompt is a system prompt, two few-shot examples, the story's earlier parts and the
instruction. The part that all requests share comes first, then the earlier parts, so that the
prefix cache can reuse both.

In the few-shot examples a control tag precedes each sentence and lists its required phrases:

    The ferry left at dawn. [strong wind] Anna went up on deck, although a strong wind was blowing.

The model learns the format in context, and the sentence search inserts a tag before each sentence.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from c2t.decoding.config import DecodingConfig, RequestConfig
from c2t.decoding.phrase_hints import format_phrase_list
from c2t.decoding.section_plan import (
    build_section_instruction,
    is_long_story,
    plan_sections,
    select_section_phrases,
)
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages import Language
from c2t.languages.text import WORD, strip_stress
from c2t.models.tokenization.chat_template import ChatMessage, ChatTemplate
from c2t.options import Options
from c2t.parsing.storyline import Storyline

_CONTROL_TAG_PATTERN = re.compile(r" \[(.*?)\]")
_EMPTY_TAG_TEXT = "..."
_MAX_BASE_MODEL_PAST_CHARS = 4096  # Exceeds a base model's context window.
_RESERVED_OUTPUT_TOKENS = 384  # Context tokens reserved for the output.
_RETAINED_HEAD_CHARS = 400  # Leading characters of `past` that truncation always retains.
_TRUNCATION_STEP_CHARS = 800  # Coarse, because each new truncation point is a prefix cache miss.
_MAX_NAME_COUNT = 8
# The story length that the instruction states. It is constant, so that every part shares the cached
# prefix.
_FULL_STORY_WORD_COUNT = 500


class PromptBuilder:
    """Builds a request's initial sequence, `prompt`, and appends control tags to sequences."""

    def __init__(self, config: DecodingConfig) -> None:
        self._config = config
        storyline, options, vocabulary = config.storyline, config.options, config.vocabulary
        chat_prompt: tuple[int, ...] = ()
        past_suffix = storyline.past[-_MAX_BASE_MODEL_PAST_CHARS:].strip()
        if vocabulary.chat_template and (options.method == "smooth" or options.planned):
            chat_prompt, past_suffix = encode_chat_prompt(config, vocabulary.chat_template)
        self.past_suffix_length = len(past_suffix)
        """Number of leading characters of `prompt.text` that come from `storyline.past`."""
        text = f"{past_suffix} {storyline.prompt}".strip()
        token_ids = (*chat_prompt, *vocabulary.encode(strip_stress(text)))
        start_ids = (
            vocabulary.encode(".") if vocabulary.bos_token_id is None else [vocabulary.bos_token_id]
        )
        self.prompt = TokenSequence(token_ids or (*start_ids,), text, bool(text), len(chat_prompt))

    def append_control_tag(self, sequence: TokenSequence, items: Sequence[str]) -> TokenSequence:
        """Return `sequence` with a control tag of `items` for its next sentence.

        If the user's prompt ends mid-sentence, the tag is inserted before that sentence.
        """
        language, vocabulary = self._config.language, self._config.vocabulary
        token_ids, partial_sentence = sequence.token_ids, ""
        if sequence is self.prompt and not language.is_sentence_start(sequence.text):
            text = strip_stress(sequence.text)
            sentence_start = language.find_sentence_spans(text)[-1][0]
            token_ids = (
                *token_ids[: sequence.pinned_prefix_length],
                *vocabulary.encode(text[:sentence_start].rstrip()),
            )
            partial_sentence = " " + text[sentence_start:]
        tag_token_ids = vocabulary.encode_continuation(
            _format_control_tag(items) + partial_sentence
        )
        return replace(sequence, token_ids=(*token_ids, *tag_token_ids))


def get_min_sentences_per_phrase(options: Options) -> float:
    """Return the minimum sentence count per phrase: 0.5 to 1, by `options.max_tokens`."""
    return min(max(options.max_tokens / Options().max_tokens, 0.5), 1)


def get_target_word_count(storyline: Storyline, options: Options, language: Language) -> int:
    templates = language.prompt_templates
    min_word_count = (
        get_min_sentences_per_phrase(options)
        * templates.words_per_sentence
        * len(storyline.phrases)
    )
    return round(max(templates.convert_to_words(options.max_tokens), min_word_count))


def encode_chat_prompt(
    config: DecodingConfig, chat_template: ChatTemplate, *, with_control_tags: bool = True
) -> tuple[tuple[int, ...], str]:
    """Return the chat prompt's token ids, and the suffix of `past` that starts the response."""
    storyline, style, language = config.storyline, config.options.style, config.language
    templates, context_length = language.prompt_templates, config.max_context_length
    token_budget = max(context_length - _RESERVED_OUTPUT_TOKENS, context_length // 2)
    past, past_suffix = _split_last_sentence(strip_stress(storyline.past), language)
    is_beginner_story = style == "auto" and config.options.level in ("A1", "A2")
    example_style = "simple" if is_beginner_story else style
    few_shot_messages = [
        *_build_few_shot_example(templates.first_few_shot_example, "auto", language),
        *_build_few_shot_example(
            templates.few_shot_examples[example_style], example_style, language
        ),
    ]
    is_sectioned = with_control_tags and is_long_story(config)
    if is_sectioned:
        few_shot_messages = []
    if not with_control_tags:
        few_shot_messages = [
            message._replace(text=_CONTROL_TAG_PATTERN.sub("", message.text))
            for message in few_shot_messages
        ]
    system_prompt = templates.long_system_prompt if is_sectioned else templates.system_prompt
    past_instruction = ChatMessage("user", build_past_instruction(config))
    # Start the truncation at a lower bound, assuming at most 5 characters per token of the budget.
    min_removed_chars = max(0, len(past) - 5 * token_budget)
    removed_chars = min_removed_chars // _TRUNCATION_STEP_CHARS * _TRUNCATION_STEP_CHARS
    while True:
        build = _build_first_section_instruction if is_sectioned else build_instruction
        instruction = build(config, past, is_truncated=removed_chars > 0)
        past_response = ChatMessage("assistant", truncate_middle(past, removed_chars, language))
        messages = [
            ChatMessage("system", system_prompt),
            *few_shot_messages,
            *([past_instruction, past_response] if past else []),
            ChatMessage("user", instruction),
        ]
        token_ids = chat_template.encode(messages)
        if len(token_ids) <= token_budget:
            return token_ids, past_suffix
        if len(past) - removed_chars > _RETAINED_HEAD_CHARS + 2 * _TRUNCATION_STEP_CHARS:
            removed_chars += _TRUNCATION_STEP_CHARS
        elif few_shot_messages:
            del few_shot_messages[-2:]
        elif removed_chars < len(past):
            removed_chars += _TRUNCATION_STEP_CHARS
        else:
            return token_ids[-token_budget:], past_suffix


def _format_control_tag(items: Sequence[str]) -> str:
    return f" [{'; '.join(items) or _EMPTY_TAG_TEXT}]"


def _build_few_shot_example(example: str, style: str, language: Language) -> list[ChatMessage]:
    templates = language.prompt_templates
    items = [item for tag in _CONTROL_TAG_PATTERN.findall(example) for item in tag.split("; ")]
    phrases = [
        item for item in items if item not in (_EMPTY_TAG_TEXT, templates.ending_control_tag)
    ]
    word_count = len(_CONTROL_TAG_PATTERN.sub("", example).split())
    instruction = _format_write_instruction(style, word_count, "", language)
    instruction += " " + templates.ordered_phrases_instruction.format(
        phrases=format_phrase_list(phrases, language)
    )
    return [ChatMessage("user", instruction), ChatMessage("assistant", example)]


def build_past_instruction(config: RequestConfig) -> str:
    """Return the instruction to which `storyline.past` is presented as the response."""
    style, subject = config.options.style, config.storyline.subject
    return _format_write_instruction(style, _FULL_STORY_WORD_COUNT, subject, config.language)


def build_instruction(config: RequestConfig, past: str, *, is_truncated: bool) -> str:
    storyline, options, language = config.storyline, config.options, config.language
    templates = language.prompt_templates
    word_count = get_target_word_count(storyline, options, language)
    if past:
        parts = [templates.continue_instruction.format(words=_round_word_count(word_count))]
        if is_truncated and (names := _extract_names(past)):
            parts.append(templates.names_instruction.format(names=", ".join(names)))
    else:
        word_count += len(storyline.prompt.split()) + len(storyline.past.split())
        parts = [_format_write_instruction(options.style, word_count, storyline.subject, language)]
    if not storyline.ends:
        parts.append(templates.no_ending_instruction)
    elif past:
        parts.append(templates.ending_instruction)
    if options.level != "auto":
        parts.append(templates.instruction_by_level[options.level])
    if storyline.notes:
        template = templates.notes_instruction if storyline.past else templates.sequel_instruction
        parts.append(template.format(notes=storyline.notes.rstrip(".") + "."))
    if storyline.wish:
        parts.append(templates.revision_instruction.format(wish=storyline.wish.rstrip(".") + "."))
    if storyline.direction:
        direction = storyline.direction.rstrip(".") + "."
        parts.append(templates.direction_instruction.format(direction=direction))
    if storyline.phrases:
        template = (
            templates.unordered_phrases_instruction
            if options.any_order
            else templates.ordered_phrases_instruction
        )
        phrase_list = format_phrase_list(storyline.phrases, language, storyline.hints)
        parts.append(template.format(phrases=phrase_list))
    return " ".join(parts)


def _build_first_section_instruction(
    config: RequestConfig, past: str, *, is_truncated: bool
) -> str:
    storyline, plan = config.storyline, plan_sections(config)
    section = plan.sections[0]
    phrases = select_section_phrases(plan, section, dict(enumerate(storyline.phrases)))
    open_storyline = replace(storyline, phrases=(), hints=(), ends=False)
    story_instruction = build_instruction(
        replace(config, storyline=open_storyline), past, is_truncated=is_truncated
    )
    return f"{story_instruction} {build_section_instruction(config, section, phrases)}"


def _format_write_instruction(style: str, word_count: int, subject: str, language: Language) -> str:
    templates = language.prompt_templates
    subject_clause = templates.subject.format(subject=subject) if subject else ""
    return templates.write_instruction.format(
        kind=templates.genre_by_style[style],
        words=_round_word_count(word_count),
        subject=subject_clause,
    )


def _round_word_count(word_count: int) -> int:
    return max(round(word_count, -1), 10)


def _split_last_sentence(past: str, language: Language) -> tuple[str, str]:
    """Split `past` before its last sentence.

    A response that is prefilled with that sentence continues the story instead of restarting it.
    """
    offset = max(len(past) - _RETAINED_HEAD_CHARS, 0)
    start = offset + max(
        (start for start, _ in language.find_sentence_spans(past[offset:])), default=0
    )
    return past[:start].strip(), past[start:].strip()


def truncate_middle(past: str, removed_chars: int, language: Language) -> str:
    """Remove `removed_chars` characters from the middle of `past`, out to sentence boundaries."""
    if not removed_chars:
        return past
    head, tail = past[:_RETAINED_HEAD_CHARS], past[_RETAINED_HEAD_CHARS + removed_chars :]
    head_end = max((start for start, _ in language.find_sentence_spans(head)), default=0) or len(
        head
    )
    tail_start = next((start for start, _ in language.find_sentence_spans(tail)[1:]), 0)
    return f"{head[:head_end].strip()} … {tail[tail_start:]}"


def _extract_names(past: str) -> list[str]:
    """Return the most frequent words of `past` that are capitalised mid-sentence."""
    mid_sentence_words = re.findall(rf"(?<=[^\W\d_] |[^\W\d_],) ?({WORD.pattern})", past)
    counts = Counter(word for word in mid_sentence_words if word.istitle() and len(word) > 2)
    return [name for name, _ in counts.most_common(_MAX_NAME_COUNT)]
