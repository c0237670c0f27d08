"""The content of a story's printable handout, which is rendered as HTML and as .docx."""

from dataclasses import dataclass
from typing import NamedTuple

from bot.features.stories.views import exercise
from bot.storage.stories import StoredStory
from bot.text.i18n import Translator
from c2t import languages
from c2t.lessons.gap_fill import find_all_placements, get_placed_forms, split_paragraphs
from c2t.story import Question

# Gap width per answer letter: a handwritten letter is about two underscores wide.
_UNDERSCORES_PER_LETTER, _MIN_GAP_LENGTH, _MAX_GAP_LENGTH = 2, 18, 44


class BoldText(NamedTuple):
    text: str


class GapFillSheet(NamedTuple):
    title: str
    """The story's title, or a generic heading if the title contains an answer."""
    task: str
    word_bank: list[str]
    paragraphs: list[str]
    answers: list[str]


@dataclass(frozen=True)
class Handout:
    """A printable handout of up to three sheets: text with questions, gap-fill and answer key."""

    language: str
    title: str
    paragraphs: list[list[str | BoldText]]
    glossary: dict[str, str]
    questions: list[Question]
    gap_fill: GapFillSheet | None


def build_handout(t: Translator, story: StoredStory, *, with_gap_fill: bool = True) -> Handout:
    language = languages.get_language(story.language)
    paragraphs = []
    for part in story.parts:
        placements = part.selected_version.written.phrases
        spans = [(*span, None) for placement in placements for span in placement.spans]
        paragraphs += split_paragraphs(part.text, spans, language, lambda text, _: BoldText(text))
    return Handout(
        language=story.language,
        title=story.title or str(t("export-untitled")),
        paragraphs=paragraphs,
        glossary={phrase: gloss for part in story.parts for phrase, gloss in part.glossary.items()},
        questions=exercise.get_story_questions(story),
        gap_fill=_build_gap_fill_sheet(t, story) if with_gap_fill else None,
    )


def _build_gap_fill_sheet(t: Translator, story: StoredStory) -> GapFillSheet | None:
    if not (gap_fill := exercise.build_story_gap_fill(story)):
        return None
    forms = get_placed_forms(part.selected_version.written for part in story.parts)
    has_answer_in_title = find_all_placements(
        story.title, forms, languages.get_language(story.language)
    )
    # All gaps have the same width, so that the width does not reveal an answer's length.
    letter_count = max(len(piece) for answer in gap_fill.answers for piece in answer.split(" … "))
    gap_length = min(max(_UNDERSCORES_PER_LETTER * letter_count, _MIN_GAP_LENGTH), _MAX_GAP_LENGTH)
    return GapFillSheet(
        title=("" if has_answer_in_title else story.title) or str(t("exercise-heading")),
        task=str(exercise.render_gap_fill_task(t, gap_fill)),
        word_bank=gap_fill.word_bank,
        paragraphs=gap_fill.format_paragraphs(gap_length),
        answers=gap_fill.answers,
    )
