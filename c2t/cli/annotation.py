"""File I/O for blind annotation in `c2t eval`: saved stories, blinded stories and annotations."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

import typer
from pydantic import ValidationError

from c2t.cli import common
from c2t.errors import C2TError
from c2t.evaluation.annotation import (
    Annotation,
    build_blinded_entries,
    compute_story_id,
    summarize_annotations,
)
from c2t.story import Story


def save_stories(
    stories: Iterable[Story], method: str, lambda0: float | None, file: TextIO
) -> None:
    for story in stories:
        record = {"method": method, "lambda0": lambda0, **story.to_dict()}
        print(json.dumps(record, ensure_ascii=False), file=file, flush=True)


def load_stories(files: Sequence[str]) -> dict[str, list[Story]]:
    """Load stories from `files`, grouped by system: the file stem plus the method, if recorded."""

    def parse_line(line: str) -> tuple[str, Story]:
        record = json.loads(line)
        method, lambda0 = record.pop("method", ""), record.pop("lambda0", None)
        for phrase in record["phrases"]:
            phrase.pop("translation", None)
        return method + ("" if lambda0 is None else f" {lambda0:g}"), Story.from_dict(record)

    stories_by_system: dict[str, list[Story]] = {}
    for file in files:
        for method, story in _parse_lines(file, parse_line, "a story as --stories saves it"):
            stories_by_system.setdefault(f"{Path(file).stem} {method}".strip(), []).append(story)
    return stories_by_system


def write_blinded_stories(stories: Iterable[Story], file: TextIO) -> None:
    for entry in build_blinded_entries(stories):
        print(json.dumps(entry, ensure_ascii=False), file=file, flush=True)


def print_annotation_summaries(
    stories_by_system: Mapping[str, list[Story]], file: str, *, as_json: bool
) -> None:
    expected_format = "JSON with id, sense (1 to 5), natural, ending and unfit"
    annotations = {
        annotation.id: annotation
        for annotation in _parse_lines(file, Annotation.model_validate_json, expected_format)
    }
    story_ids = {
        compute_story_id(story) for stories in stories_by_system.values() for story in stories
    }
    if unannotated_ids := sorted(story_ids - annotations.keys()):
        raise C2TError(
            f"{file} has no scores for {len(unannotated_ids)} of the stories, "
            f"such as {unannotated_ids[0]}."
        )
    rows = [
        summarize_annotations(system, stories, annotations)
        for system, stories in stories_by_system.items()
    ]
    if as_json:
        typer.echo("\n".join(json.dumps(asdict(row)) for row in rows))
        return
    fraction_fields = {
        "good": "good",
        "natural": "natural",
        "ending": "ending",
        "all phrases": "complete",
    }
    common.print_table(
        {
            "system": [row.system for row in rows],
            "stories": [str(row.stories) for row in rows],
            "sense": [f"{row.sense:.2f} ± {row.sense_error:.2f}" for row in rows],
            **{
                title: [f"{getattr(row, name):.0%}" for row in rows]
                for title, name in fraction_fields.items()
            },
            "forced": [f"{row.forced:.1%}" for row in rows],
            "unfit": [str(row.unfit) for row in rows],
            "tokens": [f"{row.tokens:.0f}" for row in rows],
        }
    )


def _parse_lines[T](file: str, parse_line: Callable[[str], T], expected_format: str) -> list[T]:
    values = []
    for line_number, line in common.read_numbered_lines(file):
        try:
            values.append(parse_line(line))
        except (ValidationError, ValueError, KeyError, TypeError, AttributeError):
            raise C2TError(
                f"{file}, line {line_number}: this should be {expected_format}."
            ) from None
    if not values:
        raise C2TError(f"{file} is empty.")
    return values
