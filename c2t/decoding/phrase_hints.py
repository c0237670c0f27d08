"""Formats the phrases of an instruction, each with its part of speech and sense."""

import textwrap
from collections.abc import Sequence

from c2t.languages import Language
from c2t.parsing.storyline import PhraseHint
from c2t.safety import is_safe_phrase

_MAX_SENSE_LENGTH = 60  # Maximum characters of `PhraseHint.sense`, to bound the prefill.


def format_phrase_list(
    phrases: Sequence[str], language: Language, hints: Sequence[PhraseHint] = ()
) -> str:
    """Return the quoted `phrases`: `"delay" (as a noun, meaning "задержка"), "owl"`."""
    notes_by_phrase = {hint.phrase: _format_hint(hint, language) for hint in hints}
    return ", ".join(
        language.prompt_templates.quote_template.format(language.to_plain_text(phrase))
        + notes_by_phrase.get(phrase, "")
        for phrase in phrases
    )


def _format_hint(hint: PhraseHint, language: Language) -> str:
    templates = language.prompt_templates
    notes = [templates.part_of_speech_names[hint.part_of_speech]] if hint.part_of_speech else []
    sense = textwrap.shorten(hint.sense, _MAX_SENSE_LENGTH, placeholder="")
    if sense and is_safe_phrase(sense):
        notes.append(templates.sense_template.format(sense))
    return f" ({', '.join(notes)})" if notes else ""
