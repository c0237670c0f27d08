"""The `c2t parse` command, and the parsing code that `c2t write` shares with it."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from c2t import parsing
from c2t.cli import common
from c2t.errors import C2TError
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    WordList,
)

Request = Annotated[
    str | None, typer.Argument(help="prompt | phrase; phrase; ... or an order in plain words.")
]
ListFile = Annotated[
    str | None,
    typer.Option("--list", metavar="FILE|-", help="A list of phrases: text, CSV, .xlsx or .docx."),
]

_MAX_SHOWN_ITEMS = 5
_MAX_SHOWN_LINE_LENGTH = 60


def show_parsed_request(
    request: Request = None, word_list: ListFile = None, as_json: common.Json = False
) -> None:
    """Show how a request is understood. Loads no model."""
    try:
        if request is None and word_list is None:
            raise C2TError('Give a request, as c2t parse "prompt | phrase; phrase", or a --list.')
        check_request_encoding(request)
        language = common.load_settings(None, None).languages[0]
        result = _select_most_probable_result(
            parse_input(request or "", read_list_file(word_list), language)
        )
    except C2TError as error:
        if not as_json:
            raise
        typer.echo(json.dumps({"error": str(error)}, ensure_ascii=False))
        raise typer.Exit(1) from None
    record = _build_record(result)
    if as_json:
        typer.echo(json.dumps(record, ensure_ascii=False))
    else:
        _print_record(record)
    for notice in generate_notices(result):
        typer.echo(notice, err=True)


def check_request_encoding(request: str | None) -> None:
    if re.search("[\udc80-\udcff]", request or ""):  # Surrogate escapes of undecodable bytes.
        raise C2TError("The request is not UTF-8 text. Switch the terminal or script to UTF-8.")


def read_list_file(source: str | None) -> bytes | None:
    return None if source is None else common.read_file_prefix(source, parsing.MAX_FILE_SIZE + 1)


def parse_input(text: str, list_file_data: bytes | None, fallback_language: str) -> ParseResult:
    if list_file_data is None:
        return parsing.parse_message(text, fallback_language)
    return parsing.parse_file(list_file_data, fallback_language, caption=text)


def generate_notices(request: ParsedRequest | MultipartRequest) -> Iterator[str]:
    """Yield the bot's notices and confirmation prompts for the word list in `request`."""
    word_list = request.parts[0].word_list
    if word_list and not word_list.is_certain:
        phrases = "; ".join(entry.phrase for entry in word_list.entries[:_MAX_SHOWN_ITEMS])
        yield (
            f"The list's layout is unclear. Its first phrases were read as: {phrases}. "
            'If that is wrong, give it the columns "Word" and "Translation".'
        )
    if word_list and (lines := word_list.skipped_lines):
        shown = "; ".join(line[:_MAX_SHOWN_LINE_LENGTH] for line in lines[:_MAX_SHOWN_ITEMS])
        yield f"Lines not used as phrases ({len(lines)}): {shown}"
    if deck_size := request.parts[0].deck_size:
        sample_size = len(request.parts[0].storyline.phrases)
        yield f"The list has {deck_size} entries. A story takes {sample_size} of them at random."
    for part in request.parts:
        for phrase, corrected_phrase in part.corrections:
            yield f'"{phrase}": did you mean "{corrected_phrase}"?'


def _select_most_probable_result(result: ParseResult) -> ParsedRequest | MultipartRequest:
    """Return the most probable parse in `result`, which may lack phrases, or raise `Refusal`."""
    if isinstance(result, AmbiguousRequest):
        is_intended = result.ambiguity != "order" or (
            isinstance(result.as_prompt, IncompleteRequest)
            and not isinstance(result.as_intended, IncompleteRequest)
        )
        result = result.as_intended if is_intended else result.as_prompt
    return (
        result.request if isinstance(result, IncompleteRequest) else parsing.require_request(result)
    )


def _build_record(result: ParsedRequest | MultipartRequest) -> dict[str, Any]:
    request = result.parts[0]
    word_list = request.word_list or WordList(())
    optional_fields = {
        "parts_of_speech": [entry.part_of_speech for entry in word_list.entries]
        * any(entry.part_of_speech for entry in word_list.entries),
        "subject": request.storyline.subject,
        "wish": request.storyline.wish,
        "style": request.style,
        "max_tokens": request.token_count * len(result.parts),
        "any_order": request.prefers_any_order,
        **request.lesson_options,
        "skipped_lines": list(word_list.skipped_lines),
        "did_you_mean": dict(pair for part in result.parts for pair in part.corrections),
        "uncertain": not word_list.is_certain,
    }
    return {
        "language": request.language,
        "prompt": request.storyline.prompt,
        "phrases": [entry.phrase for entry in word_list.entries],
        "translations": [entry.translation for entry in word_list.entries],
    } | {name: value for name, value in optional_fields.items() if value}


def _print_record(record: dict[str, Any]) -> None:
    for name, value in record.items():
        if value and isinstance(value, str | int) and name != "uncertain":
            typer.echo(f"{name.replace('_', ' ')}: {'on' if value is True else value}")
    typer.echo("phrases:" if record["phrases"] else "phrases: none")
    labels = record.get("parts_of_speech") or [""] * len(record["phrases"])
    for phrase, label, translation in zip(
        record["phrases"], labels, record["translations"], strict=True
    ):
        typer.echo(
            f"  {phrase}" + f" ({label})" * bool(label) + f" — {translation}" * bool(translation)
        )
