"""Exports saved words as a text file that Anki imports into its Basic note type."""

import csv
import io
from collections.abc import Iterable, Mapping
from html import escape

from bot.features.vocabulary.examples import Example
from bot.storage.vocabulary import SavedWord

_HEADER = "#separator:tab\n#html:true\n#tags:collocation2text\n"


def export_anki_notes(words: Iterable[SavedWord], examples: Mapping[str, list[Example]]) -> bytes:
    """Return an Anki import file: per note, the word, then its translation and example."""
    file = io.StringIO()
    # Fields are quoted, because Anki parses an unquoted line that starts with # as a comment.
    writer = csv.writer(file, delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\n")
    for word in words:
        sentences = map(_format_example, examples.get(word.key, [])[:1])
        back = "<br>".join(filter(None, [_escape_field(word.translation), *sentences]))
        writer.writerow([_escape_field(word.phrase), back])
    return (_HEADER + file.getvalue()).encode()


def _format_example(example: Example) -> str:
    html, offset = "", 0
    for start, end in example.spans:
        before, form = example.sentence[offset:start], example.sentence[start:end]
        html += f"{_escape_field(before)}<b>{_escape_field(form)}</b>"
        offset = end
    return f"<i>{html}{_escape_field(example.sentence[offset:])}</i>"


def _escape_field(text: str) -> str:
    """Escape HTML, and the bracket that starts Anki's `[sound:…]` and `[latex]` tags."""
    return escape(text, quote=False).replace("[", "&#91;")
