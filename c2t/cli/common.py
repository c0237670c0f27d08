"""Shared CLI code: flags, settings, input files and error reporting."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

from c2t.errors import C2TError
from c2t.options import OPTIONS
from c2t.story import Story

if TYPE_CHECKING:
    from rich.text import Text

    from c2t.settings import Settings

# Maximum input line length, in characters.
_MAX_LINE_LENGTH = _VALIDATED_PREFIX_LENGTH = 10_000_000

Json = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Models = Annotated[
    str | None, typer.Option(metavar="standard|large|paper", help="The set of models.")
]
Lm = Annotated[str | None, typer.Option(metavar="NAME_OR_DIR", help="The causal model.")]
Mlm = Annotated[str | None, typer.Option(metavar="NAME_OR_DIR", help="The masked model.")]
Device = Annotated[str | None, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[
    str | None, typer.Option(help="auto, int8, int4, bfloat16, float16 or float32.")
]
Batch = Annotated[int | None, typer.Option(min=1, max=256, help="How many stories run at once.")]


class ErrorHandlingGroup(TyperGroup):
    """Logs to stderr, and prints a `C2TError` as one line with exit status 1."""

    def invoke(self, ctx: Any) -> Any:
        configure_logging()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # The locale's encoding may lack Cyrillic.
        try:
            return super().invoke(ctx)
        except C2TError as error:
            typer.echo(error, err=True)
            raise typer.Exit(1) from None


def configure_logging() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("c2t").setLevel(logging.INFO)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # transformers reads it at import


def build_option_flag(name: str) -> Any:
    """Build the Typer option for `OPTIONS[name]`."""
    option = OPTIONS[name]
    if isinstance(option.default, bool):
        return typer.Option(help=option.help)
    metavar = "|".join(option.choices) or f"{option.low}..{option.high}"
    aliases = (alias for alias, value in option.value_aliases.items() if value == option.default)
    default_text = next(aliases, option.default)
    return typer.Option(metavar=metavar, help=f"{option.help}  [default: {default_text}]")


def parse_option_flags(**raw_values: str | None) -> dict[str, Any]:
    return {
        name: OPTIONS[name].parse(text) for name, text in raw_values.items() if text is not None
    }


def load_settings(lm: str | None, mlm: str | None, **overrides: Any) -> "Settings":
    """Load the settings, applying `lm` and `mlm` to every language."""
    from c2t.languages import CODES
    from c2t.settings import Settings

    for code in CODES:
        overrides |= {f"{code}_lm": lm, f"{code}_mlm": mlm}
    return Settings.load(**overrides)


def read_numbered_lines(source: str) -> Iterator[tuple[int, str]]:
    """Yield the non-blank lines of `source` with their line numbers. `-` streams stdin.

    Memory use is constant. The encoding of a file's prefix is checked before the first line.
    """
    name = "Standard input" if source == "-" else source
    try:
        if source == "-":
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict", newline=None)  # type: ignore[union-attr]
            yield from _read_bounded_lines(sys.stdin, name)
            return
        with Path(source).open(encoding="utf-8-sig") as file:
            if file.seekable():
                file.read(_VALIDATED_PREFIX_LENGTH)
                file.seek(0)
            yield from _read_bounded_lines(file, name)
    except UnicodeError:
        raise C2TError(
            f"{name} is not UTF-8 text. Save it again with the encoding UTF-8."
        ) from None
    except OSError as error:
        raise C2TError(f"Cannot read {name}: {error.strerror}.") from None


def _read_bounded_lines(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    for line_number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_LENGTH + 1), ""), 1):
        if "\0" in line:  # UTF-16 with no byte order mark decodes without an error.
            raise UnicodeError
        if len(line := line.removesuffix("\n")) > _MAX_LINE_LENGTH:
            raise C2TError(
                f"Line {line_number} of {name} has more than {_MAX_LINE_LENGTH} characters. "
                "Give one request a line."
            )
        if re.search(r"[^\s\ufeff\u200b]", line):
            yield line_number, line


def read_file_prefix(source: str, size: int) -> bytes:
    """Return the first `size` bytes of `source`. `-` is stdin."""
    try:
        if source == "-":
            return sys.stdin.buffer.read(size)
        with Path(source).open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise C2TError(f"Cannot read {source}: {error.strerror}.") from None


def highlight_phrases(story: Story) -> "Text":
    from rich.text import Text

    text = Text(story.text)
    for phrase in story.phrases:
        for start, end in phrase.spans:
            text.stylize("bold", start, end)
    return text


def print_table(columns: dict[str, list[str]]) -> None:
    """Print `columns` as a Markdown table, at a console width of 200 to avoid truncation."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, box=box.MARKDOWN)
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*cells)
    Console(width=200).print(table)
