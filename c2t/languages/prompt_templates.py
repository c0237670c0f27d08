"""Per-language prompt templates for chat models. `c2t.decoding.prompt` assembles them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from c2t.languages.text import normalize_for_matching


@dataclass(frozen=True, kw_only=True)
class PromptTemplates:
    allowed_letters: str
    """Letters allowed in generated text, as the contents of a regex character class."""
    words_per_token: float
    """Converts a requested length, which is always in tokens of the paper's model, to words."""
    words_per_minute: int
    """Read-aloud speed, which converts a requested duration to a word count."""
    words_per_sentence: int
    """Typical sentence length, in words."""

    system_prompt: str
    long_system_prompt: str
    """The system prompt of a story in sections, which has no few-shot examples."""
    genre_by_style: Mapping[str, str]
    """Description of the text to generate, by style."""
    first_few_shot_example: str
    """Few-shot example: a model-written story with a control tag before each sentence."""
    few_shot_examples: Mapping[str, str]
    """The second few-shot example, by style."""
    style_keywords: Mapping[str, Sequence[str]]
    """Keywords for control tags, by style. The last keyword of a style suits a story's ending."""

    # Instruction templates. Each is a full sentence, except `subject` and `quote_template`.
    write_instruction: str
    subject: str
    continue_instruction: str
    ending_instruction: str
    no_ending_instruction: str
    names_instruction: str
    ordered_phrases_instruction: str
    unordered_phrases_instruction: str
    revision_instruction: str
    notes_instruction: str
    sequel_instruction: str
    direction_instruction: str
    instruction_by_level: Mapping[str, str]
    quote_template: str
    part_of_speech_names: Mapping[str, str]
    """The name of each part of speech, for the hint that follows a phrase in the instruction."""
    sense_template: str

    # Instructions for the turns of a long story. A mapping's default is under "auto".
    stage_instructions: Sequence[str]
    """The plot stages: the opening, any number of developments, and the climax."""
    news_stage_instructions: Sequence[str]
    next_event_instruction: str
    length_instruction: str
    phrase_sentence_instruction: str
    ending_instruction_by_style: Mapping[str, str]
    last_sentence_instruction_by_style: Mapping[str, str]

    ending_control_tag: str
    title_instruction: str
    """Instruction that requests a title after the story is generated."""

    filler_words: Sequence[str]
    """Normalized words that mark introspection (thoughts, feelings) without plot progress."""
    conclusion_pattern: re.Pattern[str]
    """Matches a normalized sentence that reads as a story's conclusion."""
    resolution_pattern: re.Pattern[str]
    """Matches a normalized sentence that resolves the plot, which an unfinished story avoids."""
    calm_pattern: re.Pattern[str]
    """Matches a normalized sentence about sleep or rest."""
    meta_commentary_pattern: re.Pattern[str]
    """Matches an assistant's commentary on its task in a normalized sentence."""

    def convert_to_words(self, token_count: int) -> float:
        return token_count * self.words_per_token

    def convert_to_tokens(self, word_count: float) -> float:
        return word_count / self.words_per_token

    def is_valid_bedtime_ending(self, text: str) -> bool:
        """Return whether `text` suits the end of a bedtime story."""
        is_excited = "!" in text[-2:] or "?" in text[-2:]
        return not is_excited and bool(self.calm_pattern.search(normalize_for_matching(text)))
