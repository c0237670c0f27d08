"""Parses a classifier corpus: JSON lines with a `text` field and an optional `movie` field."""

from collections.abc import Iterable

from pydantic import BaseModel, Field, ValidationError

from c2t.discourse.errors import InvalidDataError


class CorpusText(BaseModel, coerce_numbers_to_str=True):
    text: str = Field(pattern=r"[\p{L}\p{N}]")
    movie: str | None = None


def parse_corpus(source_name: object, lines: Iterable[tuple[int, str]]) -> list[CorpusText]:
    texts = []
    for line_number, line in lines:
        try:
            texts.append(CorpusText.model_validate_json(line))
        except ValidationError:
            raise InvalidDataError(
                f"{source_name}, line {line_number}: no text here. "
                'Write each line as {"text": "…"}.'
            ) from None
    if not texts:
        raise InvalidDataError(f'{source_name} is empty. Write each line as {{"text": "…"}}.')
    return texts
