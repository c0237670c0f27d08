"""Per-language instructions for a remote model, and patterns for the non-story text it adds."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RemoteTemplates:
    system_prompt: str
    inflection_instruction: str
    exact_form_instruction: str
    early_phrases_instruction: str
    late_phrases_instruction: str
    opening_instruction: str
    unfinished_opening_instruction: str
    title_instruction: str
    choice_instruction: str
    ranking_instruction: str

    repair_instruction: str
    missing_feedback: str
    out_of_order_feedback: str
    ungrammatical_feedback: str
    blocked_feedback: str
    invented_facts_feedback: str
    length_feedback: str

    # The patterns match at the start of a normalized sentence, so quoted speech never matches.
    preamble_pattern: re.Pattern[str]
    postscript_pattern: re.Pattern[str]
    refusal_pattern: re.Pattern[str]
    title_label_pattern: re.Pattern[str]
