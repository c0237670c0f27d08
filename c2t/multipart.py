"""Generates the parts of a `MultipartRequest` sequentially and joins them into one story."""

from collections.abc import Callable
from dataclasses import replace

from c2t.parsing.results import MultipartRequest
from c2t.parsing.storyline import MAX_PAST_LENGTH, Storyline
from c2t.story import Placement, Story, join_parts


def generate_multipart_story(
    request: MultipartRequest, write_part: Callable[[Storyline], Story]
) -> Story:
    """Generate each part as a paragraph, passing the preceding text as `Storyline.past`."""
    first, *remaining = (part.storyline for part in request.parts)
    story = write_part(first)
    for storyline in remaining:
        part = write_part(storyline.with_previous_parts([story.text[-MAX_PAST_LENGTH:]]))
        text = join_parts([story.text, part.text.lstrip()])
        offset = len(text) - len(part.text)
        story = replace(
            story,
            text=text,
            title=part.title,
            tokens=story.tokens + part.tokens,
            seconds=round(story.seconds + part.seconds, 3),
            phrases=(
                *story.phrases,
                *(_shift_placement(placement, offset) for placement in part.phrases),
            ),
        )
    return story


def _shift_placement(placement: Placement, offset: int) -> Placement:
    if placement.start is None or placement.end is None:
        return placement
    gaps = tuple((start + offset, end + offset) for start, end in placement.gaps)
    return replace(placement, start=placement.start + offset, end=placement.end + offset, gaps=gaps)
