"""The `c2t write` command."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from queue import Queue
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from c2t import languages, parsing
from c2t.cli import common, parse
from c2t.cli.common import build_option_flag
from c2t.errors import C2TError, ModelsUnavailable, Refusal
from c2t.lessons.gap_fill import build_gap_fill
from c2t.lessons.questions import add_questions
from c2t.multipart import generate_multipart_story
from c2t.options import Options
from c2t.parsing import MultipartRequest, ParsedRequest
from c2t.parsing.decks import resample_deck
from c2t.parsing.length import convert_length_to_tokens
from c2t.parsing.storyline import MAX_PHRASES
from c2t.story import Story

if TYPE_CHECKING:
    from c2t.settings import Settings
    from c2t.writer import Writer

_MAX_PENDING_STORIES = 512  # Stories submitted but not yet printed; enough to fill any batch.


def write_stories(
    request: parse.Request = None,
    source: Annotated[
        str | None, typer.Option("--input", metavar="FILE|-", help="One request a line, in UTF-8.")
    ] = None,
    word_list: parse.ListFile = None,
    parts: Annotated[
        bool, typer.Option("--parts", help=f"Write over {MAX_PHRASES} phrases as a story in parts.")
    ] = False,
    as_json: common.Json = False,
    method: Annotated[str | None, build_option_flag("method")] = None,
    lambda0: Annotated[str | None, build_option_flag("lambda0")] = None,
    top_k: Annotated[str | None, build_option_flag("top_k")] = None,
    max_tokens: Annotated[str | None, build_option_flag("max_tokens")] = None,
    words: Annotated[int, typer.Option(min=0, help="The length in words, up to 1000.")] = 0,
    minutes: Annotated[
        float, typer.Option(min=0, help="The length in minutes of reading aloud.")
    ] = 0,
    best_of: Annotated[str | None, build_option_flag("best_of")] = None,
    style: Annotated[str | None, build_option_flag("style")] = None,
    level: Annotated[str | None, build_option_flag("level")] = None,
    inflect: Annotated[bool, build_option_flag("inflect")] = Options().inflect,
    any_order: Annotated[bool | None, build_option_flag("any_order")] = None,
    planned: Annotated[bool, build_option_flag("planned")] = Options().planned,
    gap_fill: Annotated[bool, build_option_flag("gap_fill")] = False,
    questions: Annotated[str | None, build_option_flag("questions")] = None,
    samples: Annotated[int, typer.Option(min=1, help="Stories for each request.")] = 1,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The first sample's seed; the next has one more.")
    ] = None,
    lm: common.Lm = None,
    mlm: common.Mlm = None,
    device: common.Device = None,
    precision: common.Precision = None,
    batch: common.Batch = None,
) -> None:
    """Write stories, without Telegram or Redis."""
    if (source is None) == (request is None and word_list is None):
        raise C2TError(
            'Give either a request, as c2t write "prompt | phrase; phrase", a --list, or --input.'
        )
    parse.check_request_encoding(request)
    option_overrides = common.parse_option_flags(
        method=method,
        lambda0=lambda0,
        top_k=top_k,
        max_tokens=max_tokens,
        best_of=best_of,
        style=style,
        level=level,
    )
    option_overrides |= {"inflect": inflect, "planned": planned}
    option_overrides |= {} if any_order is None else {"any_order": any_order}
    option_overrides |= common.parse_option_flags(questions=questions)
    option_overrides |= {"gap_fill": True} if gap_fill else {}
    settings = common.load_settings(lm, mlm, device=device, precision=precision, batch=batch)
    lines = [(1, request or "")] if source is None else common.read_numbered_lines(source)
    seeds = [None if seed is None else seed + sample for sample in range(samples)]
    list_file_data = parse.read_list_file(word_list)
    has_errors, line_number = False, 0
    for line_number, result in _BatchWriter(
        settings, option_overrides, seeds, list_file_data, parts, words, minutes
    ).submit_lines(lines):
        if isinstance(result, _PendingStory):
            try:
                _print_story(result, as_json)
                continue
            except Refusal as refusal:  # From the request classifier, which runs in the engine.
                result = refusal
        has_errors = True
        if as_json:
            typer.echo(json.dumps({"line": line_number, "error": str(result)}, ensure_ascii=False))
        else:
            typer.echo(result if source is None else f"Line {line_number}: {result}", err=True)
    if not line_number:
        typer.echo("The input has no requests. Give one a line: prompt | phrase; phrase", err=True)
    raise typer.Exit(int(has_errors))


class _PendingStory(NamedTuple):
    result: Callable[[], Story]
    translations: tuple[str, ...]
    language: str
    options: Options


@dataclass
class _BatchWriter:
    settings: "Settings"
    option_overrides: dict[str, Any]
    """Options from CLI flags. They override the options parsed from a request."""
    seeds: list[int | None]
    list_file_data: bytes | None
    allow_multipart: bool
    word_count: int
    minutes: float
    load_errors: dict[str, ModelsUnavailable] = field(default_factory=dict)

    @cached_property
    def writer(self) -> "Writer":
        """Created on the first valid request, so invalid input fails without importing torch."""
        from c2t.writer import Writer

        return Writer(self.settings)

    def submit_lines(
        self, lines: Iterable[tuple[int, str]]
    ) -> Iterator[tuple[int, _PendingStory | C2TError]]:
        """Submit `lines`, and yield the pending stories and errors in input order.

        A background thread consumes `lines`, so that stories print while it blocks on input.
        """
        pending_queue: Queue[tuple[int, _PendingStory | C2TError] | Exception | None] = Queue(
            _MAX_PENDING_STORIES
        )

        def enqueue_stories() -> None:
            try:
                for line_number, line in lines:
                    for item in self._submit_line(line):
                        pending_queue.put((line_number, item))
                pending_queue.put(None)
            except Exception as error:
                pending_queue.put(error)

        Thread(target=enqueue_stories, daemon=True).start()
        while entry := pending_queue.get():
            if isinstance(entry, Exception):
                raise entry
            yield entry

    def _submit_line(self, line: str) -> Iterator[_PendingStory | C2TError]:
        try:
            request = self._parse_line(line)
            for seed in self.seeds:
                yield self._submit_request(request, seed)
        except (Refusal, ModelsUnavailable) as error:
            yield error

    def _parse_line(self, line: str) -> ParsedRequest | MultipartRequest:
        request = parsing.require_request(
            parse.parse_input(line, self.list_file_data, self.settings.languages[0])
        )
        allows_parts = self.allow_multipart or self.list_file_data is not None
        if isinstance(request, MultipartRequest) and not allows_parts:
            raise Refusal("needs-parts", count=request.phrase_count, limit=MAX_PHRASES)
        for notice in parse.generate_notices(request):
            typer.echo(notice, err=True)
        return request

    def _submit_request(
        self, request: ParsedRequest | MultipartRequest, seed: int | None
    ) -> _PendingStory:
        request = resample_deck(request, seed) if isinstance(request, ParsedRequest) else request
        parts = request.parts
        language = parts[0].language
        token_count = convert_length_to_tokens(language, self.word_count, self.minutes) // len(
            parts
        )
        overrides = replace(parts[0], token_count=token_count or parts[0].token_count)
        options = replace(overrides.apply_to(Options()), **self.option_overrides)
        submit = partial(self.writer.submit, options=options, language=language, seed=seed)
        translations = tuple(text for part in parts for text in part.translations)
        if language in self.load_errors:
            raise self.load_errors[language]
        try:
            if isinstance(request, ParsedRequest):
                get_story: Callable[[], Story] = submit(request.storyline).result
            else:
                story = generate_multipart_story(
                    request, lambda storyline: submit(storyline).result()
                )
                get_story = partial(replace, story)
        except ModelsUnavailable as error:
            self.load_errors[language] = error
            raise
        return _PendingStory(
            lambda: add_questions(self.writer, get_story(), options.questions, language=language),
            translations,
            language,
            options,
        )


def _print_story(pending_story: _PendingStory, as_json: bool) -> None:
    story, translations = pending_story.result(), pending_story.translations
    language = languages.get_language(pending_story.language)
    gap_fill = build_gap_fill([story], language) if pending_story.options.gap_fill else None
    if len(story.questions) < (requested_count := pending_story.options.questions):
        typer.echo(
            f"Wrote {len(story.questions)} of {requested_count} questions: "
            "each needs a sentence of its own, and a chat model.",
            err=True,
        )
    if as_json:
        record = story.to_dict()
        if gap_fill:
            record["gap_fill"] = {
                "text": gap_fill.text,
                "word_bank": gap_fill.word_bank,
                "answers": gap_fill.answers,
            }
        for fields, translation in zip(record["phrases"], translations, strict=True):
            fields |= {"translation": translation} if translation else {}
        typer.echo(json.dumps(record, ensure_ascii=False))
        return
    from rich.console import Console

    console = Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
    if story.title:
        console.print(story.title, style="underline", end="\n\n")
    console.print(common.highlight_phrases(story))
    for phrase, translation in zip(story.phrases, translations, strict=True):
        surface_form = story.text[phrase.start : phrase.end]
        status_labels = {
            "exact": "as typed",
            "inflected": f"inflected: {surface_form}",
            "missing": "missing",
        }
        status_text = status_labels[phrase.status] + (", forced" if phrase.forced else "")
        translation_suffix = f" ({translation})" if translation else ""
        console.print(f"  {phrase.phrase}{translation_suffix} — {status_text}", style="dim")
    console.print()
    for number, question in enumerate(story.questions, 1):
        console.print(f"{number}. {question.text}\n   {question.answer}", end="\n\n")
    if gap_fill:
        answers = "; ".join(f"{number}. {text}" for number, text in enumerate(gap_fill.answers, 1))
        console.print(
            gap_fill.text, " · ".join(gap_fill.word_bank), answers, sep="\n\n", end="\n\n"
        )
