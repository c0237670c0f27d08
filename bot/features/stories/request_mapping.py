"""Maps parse results to `StoredRequest` records."""

from dataclasses import replace
from typing import Any

from bot.features.stories.list_review import build_review
from bot.framework.context import HandlerContext
from bot.framework.parsing import run_parser
from bot.storage.stories import StoredRequest
from bot.text.formatted_text import FormattedText, join_text
from c2t.options import Options
from c2t.parsing import (
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    parse_phrase_reply,
)
from c2t.parsing.results import OptionOverrides
from c2t.parsing.storyline import PIPE_PATTERN, Storyline


def build_stored_request(
    parse_result: ParsedRequest | IncompleteRequest | MultipartRequest, context: HandlerContext
) -> StoredRequest:
    first_part = _unwrap_request(parse_result).parts[0]
    return StoredRequest(
        owner=context.user.id,
        prompt=first_part.storyline.prompt,
        subject=first_part.storyline.subject,
        wish=first_part.storyline.wish,
        options=resolve_option_overrides(first_part, context.preferences.options),
        **_extract_phrase_fields(parse_result, context),
    )


async def apply_phrase_list(
    stored_request: StoredRequest,
    raw_text: str,
    language: str,
    context: HandlerContext,
    past: str = "",
) -> StoredRequest:
    """Return a copy of `stored_request` with the phrases parsed from `raw_text`.

    Raises `Refusal` if the phrase list is invalid.
    """
    raw_text = raw_text.strip()
    if separator := PIPE_PATTERN.match(raw_text):
        raw_text = raw_text[separator.end() :]
    base_request = ParsedRequest(
        replace(Storyline.continuing(stored_request.prompt), past=past), language
    )
    parse_result = await run_parser(context, parse_phrase_reply, raw_text, base_request)
    return stored_request.model_copy(update=_extract_phrase_fields(parse_result, context))


def resolve_option_overrides(
    option_overrides: OptionOverrides, base_options: Options
) -> dict[str, Any]:
    """Return the option values that `option_overrides` requests.

    They come from text such as "a short funny story" or "longer", relative to `base_options`.
    """
    requested_options = option_overrides.apply_to(base_options)
    changed: dict[str, Any] = {"style": requested_options.style} if option_overrides.style else {}
    if requested_options.max_tokens != base_options.max_tokens:
        changed["max_tokens"] = requested_options.max_tokens
    return changed | option_overrides.lesson_options


def render_supported_languages(context: HandlerContext) -> FormattedText:
    names = [context.t(f"written-in-{code}") for code in context.settings.languages]
    return join_text(names, f" {context.t('written-in-and')} ")


def _unwrap_request(
    parse_result: ParsedRequest | IncompleteRequest | MultipartRequest,
) -> ParsedRequest | MultipartRequest:
    return parse_result.request if isinstance(parse_result, IncompleteRequest) else parse_result


def _extract_phrase_fields(
    parse_result: ParsedRequest | IncompleteRequest | MultipartRequest, context: HandlerContext
) -> dict[str, Any]:
    first_part, *later_parts = parts = _unwrap_request(parse_result).parts
    return {
        "language": first_part.language,
        "phrases": first_part.storyline.phrases,
        "later": tuple(part.storyline.phrases for part in later_parts),
        "review": build_review(_unwrap_request(parse_result), context),
        "prefers_any_order": first_part.prefers_any_order,
        "parts_of_speech": {
            hint.phrase: hint.part_of_speech
            for part in parts
            for hint in part.storyline.hints
            if hint.part_of_speech
        },
        "glossary": {
            phrase: translation
            for part in parts
            for phrase, translation in zip(part.storyline.phrases, part.translations, strict=False)
            if translation
        },
    }
