"""English instructions and response patterns for a remote model."""

import re

from c2t.languages.remote_templates import RemoteTemplates

_STORY = r"(?:story|tale|version|continuation|text|report|part|mystery|draft|ending|attempt)"

REMOTE_TEMPLATES = RemoteTemplates(
    system_prompt="You are a skilled writer of stories that a whole family can read. Each event "
    "follows from the one before, and a long story has paragraphs. Answer in English, with the "
    "story alone, in plain text: no title, no Markdown and no comments.",
    inflection_instruction="Keep each phrase's words together. You may inflect them, "
    "but not replace them.",
    exact_form_instruction="Copy each phrase exactly as given, without inflecting it.",
    early_phrases_instruction="Bring the phrases in early and close together.",
    late_phrases_instruction="Let the story develop before the first phrase, and space them out.",
    opening_instruction="The text below is already written. Write only what follows it, "
    "in about {words} words.\n\n{text}",
    unfinished_opening_instruction="Begin with exactly these words, and go on from them:\n\n{text}",
    title_instruction="Answer with the title alone.",
    choice_instruction="Answer with exactly one of these, and nothing else: {choices}",
    ranking_instruction="Which of these stories makes the most sense and reads most naturally?",
    repair_instruction="{feedback} Correct this, change as little else as you can, "
    "and give the whole text again, without comments.",
    missing_feedback="These phrases are missing or reworded: {phrases}.",
    out_of_order_feedback="The phrases must come in this order: {phrases}.",
    ungrammatical_feedback="These phrases are in the wrong grammatical form: {phrases}.",
    blocked_feedback="Replace the following with English text that suits a young child "
    "and has no links or contact details: {sentences}",
    invented_facts_feedback="Leave out these names, numbers and quotations: {facts}.",
    length_feedback="The text has {actual} words, and must have about {expected}.",
    preamble_pattern=re.compile(
        r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|got it|gladly)[!.]$"
        r"|(?:(?:sure|certainly|of course|absolutely|okay|ok|alright)[,!]? (?:[-—–] )?)?"
        rf"(?:here(?:'s| is)|below is) (?:an?|the|your|my|one) .*(?:\b{_STORY}\b|:$)"
        r"|(?:(?:sure|of course), )?i(?:'d| would|'ll| will) (?:be (?:happy|glad|delighted)|love)"
        r" to (?:help|write)(?: with that| you| that| it|.*\bstory\b.*)?[!.:]$"
        r"|(?:what a |that's a )?(?:great|fun|lovely) (?:prompt|request)\b|here you (?:go|are)[!:]$"
        r"|(?:you're|you are) (?:absolutely )?right[!.]$|(?:my )?apologies\b|i apologi[sz]e for"
        rf"|(?:the )?(?:(?:revised|corrected|short) )?{_STORY}:$"
    ),
    postscript_pattern=re.compile(
        r"[(\[]?(?:the end\W*$|end of (?:the )?(?:story|part)\b|to be continued\W*$"
        r"|(?:note|word count|words|(?:phrases|words) used|used phrases|changes(?: made)?):"
        r"|(?:about |approximately |approx\. |~)?\d+ words\W*$"
        rf"|(?:i )?hope (?:you (?:enjoy|like)\w* (?:it|this|th\w+ \w* ?{_STORY})"
        rf"|this (?:helps|\w* ?{_STORY}))"
        r"|let me know (?:if|whether|what|how)\b|feel free to (?:ask|let me)"
        r"|(?:would you like|do you want|want) (?:me to|another|a (?:longer|shorter|different))"
        r"|if you(?:'d| would)? (?:like|want), i can"
        r"|i(?:'ve| have)? (?:used|included|added|incorporated|kept) .*\bphrases?\b"
        r"|(?:this|the) story (?:uses|includes|contains|incorporates)\b)"
    ),
    refusal_pattern=re.compile(
        r"(?:(?:i'm |i am )?(?:so |really )?sorry|i apologize|unfortunately|i'm afraid)?"
        r"[,.!]? ?(?:but )?(?:as an ai\b"
        r"|i(?: can't| cannot| can not| won't| will not|(?:'m| am) (?:unable|not able) to) "
        r"(?:(?:help|assist)(?: you)? with (?:that|this|your)|comply|fulfill? (?:that|this|your)"
        r"|do (?:that|this)\W*$|(?:write|create|generate|produce|provide|continue) "
        r"(?:that|this|such|content|(?:a |the )?stor)))"
    ),
    title_label_pattern=re.compile(r"title: *", re.IGNORECASE),
)
