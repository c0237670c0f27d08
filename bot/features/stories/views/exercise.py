"""Renders a story's gap-fill and comprehension questions, with answer keys in spoilers."""

from collections.abc import Iterable, Sequence

from bot.storage.stories import StoredStory
from bot.text.formatted_text import FormattedText, format_bold, join_text
from bot.text.i18n import Translator
from bot.text.splitting import format_spoiler
from c2t import languages
from c2t.languages.text import strip_stress
from c2t.lessons.gap_fill import GapFill, build_gap_fill
from c2t.story import Question


def build_story_gap_fill(story: StoredStory) -> GapFill | None:
    parts = [part.selected_version.written for part in story.parts]
    return build_gap_fill(parts, languages.get_language(story.language))


def get_story_questions(story: StoredStory) -> list[Question]:
    """Return the questions whose `evidence` still occurs in the text of `story`."""
    text = strip_stress(story.text)
    return [
        question
        for part in story.parts
        for question in part.selected_version.written.questions
        if question.evidence in text
    ]


def render_gap_fill_task(t: Translator, gap_fill: GapFill) -> FormattedText:
    task = t("exercise-task")
    return task + " " + t("exercise-repeats") if gap_fill.has_repeats else task


def render_gap_fill(t: Translator, gap_fill: GapFill) -> FormattedText:
    return join_text(
        [
            format_bold(t("exercise-heading")) + "\n" + render_gap_fill_task(t, gap_fill),
            gap_fill.text,
            format_bold(t("exercise-bank")) + "\n" + " · ".join(gap_fill.word_bank),
            _render_answer_key(t, gap_fill.answers),
        ],
        "\n\n",
    )


def render_questions(t: Translator, questions: Sequence[Question]) -> FormattedText:
    question_list = _format_numbered_list(question.text for question in questions)
    return join_text(
        [
            format_bold(t("questions-heading")) + "\n" + question_list,
            _render_answer_key(t, (question.answer for question in questions)),
        ],
        "\n\n",
    )


def _render_answer_key(t: Translator, answers: Iterable[str]) -> FormattedText:
    key = format_spoiler(_format_numbered_list(answers))
    return join_text([t("exercise-how"), format_bold(t("exercise-answers")) + "\n" + key], "\n\n")


def _format_numbered_list(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
