"""Builds a remote model's chat messages from the same instruction as the local prompt."""

import math
from collections.abc import Sequence

from c2t.decoding.config import RequestConfig
from c2t.decoding.prompt import (
    build_instruction,
    build_past_instruction,
    get_target_word_count,
    truncate_middle,
)
from c2t.languages import Language
from c2t.models.tokenization.chat_template import ChatMessage

_EARLY_PHRASES_LAMBDA0, _LATE_PHRASES_LAMBDA0 = 0.6, 0.1


def get_temperature(top_k: int) -> float:
    """Return the sampling temperature for `top_k`: 0 for 1, 0.7 for 10 and 1 for 100."""
    log_k = math.log10(top_k)
    return round(0.9 * log_k - 0.2 * log_k**2, 2)


def build_story_messages(config: RequestConfig, max_past_length: int) -> list[ChatMessage]:
    """Return the request for a draft, with about `max_past_length` characters of earlier parts."""
    storyline, options, language = config.storyline, config.options, config.language
    templates = language.remote_templates
    removed_chars = max(len(storyline.past) - max_past_length, 0)
    instructions = [build_instruction(config, storyline.past, is_truncated=removed_chars > 0)]
    if storyline.phrases:
        instructions.append(
            templates.inflection_instruction
            if options.inflect
            else templates.exact_form_instruction
        )
        if options.lambda0 >= _EARLY_PHRASES_LAMBDA0:
            instructions.append(templates.early_phrases_instruction)
        elif options.lambda0 <= _LATE_PHRASES_LAMBDA0:
            instructions.append(templates.late_phrases_instruction)
    prompt, fragment = storyline.prompt, ""
    if not language.is_sentence_start(prompt):
        fragment_start = language.find_sentence_spans(prompt)[-1][0]
        prompt, fragment = prompt[:fragment_start], prompt[fragment_start:]
    paragraphs = [" ".join(instructions)]
    if prompt:
        word_count = get_target_word_count(storyline, options, language)
        paragraphs.append(templates.opening_instruction.format(words=word_count, text=prompt))
    if fragment:
        paragraphs.append(templates.unfinished_opening_instruction.format(text=fragment))
    messages = [ChatMessage("system", templates.system_prompt)]
    if past := truncate_middle(storyline.past, removed_chars, language):
        messages += [
            ChatMessage("user", build_past_instruction(config)),
            ChatMessage("assistant", past),
        ]
    return [*messages, ChatMessage("user", "\n\n".join(paragraphs))]


def build_repair_messages(
    response: str, feedback: Sequence[str], language: Language
) -> list[ChatMessage]:
    instruction = language.remote_templates.repair_instruction.format(feedback=" ".join(feedback))
    return [ChatMessage("assistant", response), ChatMessage("user", instruction)]


def build_title_messages(text: str, max_length: int, language: Language) -> list[ChatMessage]:
    text = truncate_middle(text, max(len(text) - max_length, 0), language)
    instruction = language.prompt_templates.title_instruction
    format_instruction = language.remote_templates.title_instruction
    return [ChatMessage("user", f"{text}\n\n{instruction} {format_instruction}")]


def build_ranking_messages(texts: Sequence[str], language: Language) -> list[ChatMessage]:
    stories = [f"{number}. {text}" for number, text in enumerate(texts, 1)]
    instruction = language.remote_templates.ranking_instruction
    return [ChatMessage("user", "\n\n".join([*stories, instruction]))]
