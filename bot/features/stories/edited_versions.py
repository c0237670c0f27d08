"""Builds edited part versions, which inherit fields from their base version."""

from dataclasses import replace

from bot.features.stories import repository
from bot.features.stories.repository import VersionRef
from bot.storage.stories import PartVersion
from c2t import languages
from c2t.story import Story


def create_user_edited_version(base_ref: VersionRef, text: str) -> PartVersion:
    """Create the version in which the user's `text` replaces the text of `base_ref`."""
    story, base = base_ref.story, base_ref.version
    sentences = _split_sentences(text, story.language)
    base_sentences = set(_split_sentences(base.written.text, story.language))
    written = repository.recompute_placements(text, base_ref.part, story.language)
    if not base_sentences.isdisjoint(sentences):
        written = _inherit_title_and_questions(written, base)
    typed_sentences = " ".join(
        sentence
        for sentence in sentences
        if sentence not in base_sentences or sentence in base.user_text
    )
    return story.create_version(
        written, style=base.style, options=base.options, typed=True, typed_sentences=typed_sentences
    )


def inherit_retained_fields(
    version: PartVersion, base_ref: VersionRef, *, is_sentence_edit: bool
) -> None:
    """Update the regenerated `version` with the fields of the text it retains from `base_ref`."""
    base = base_ref.version
    if is_sentence_edit:
        version.written = _inherit_title_and_questions(version.written, base)
    if base.user_text:
        sentences = _split_sentences(version.written.text, base_ref.story.language)
        version.typed_sentences = " ".join(
            sentence for sentence in sentences if sentence in base.user_text
        )


def _inherit_title_and_questions(written: Story, base: PartVersion) -> Story:
    return replace(written, title=base.written.title, questions=base.written.questions)


def _split_sentences(text: str, language: str) -> list[str]:
    spans = languages.get_language(language).find_sentence_spans(text)
    return [text[start:end] for start, end in spans]
