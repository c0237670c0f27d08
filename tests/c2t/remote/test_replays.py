"""Replays model-written drafts, a quarter of which have a defective phrase."""

from pathlib import Path

import pytest

from c2t.parsing.storyline import parse_storyline


def load_replays(language):
    """Return `(storyline, responses)` per entry. A faulty draft is followed by its repair."""
    text = Path(__file__).with_name(f"replays.{language}.txt").read_text("utf-8")
    replays = []
    for entry in text.strip().split("\n\n")[1:]:
        header, draft, *edits = entry.split("\n")
        repairs = [draft.replace(*edit.split(" => ")) for edit in edits]
        replays.append((parse_storyline(header.split(": ", 1)[1]), [draft, *repairs]))
    return replays


@pytest.mark.parametrize("language", ["en", "ru"])
def test_only_defective_drafts_are_repaired(server, writer, language):
    for storyline, responses in load_replays(language):
        server.set_replies(*responses)
        assert writer.write(storyline).text == f"{storyline.prompt} {responses[-1]}"
    assert len(server.requests) == 50
