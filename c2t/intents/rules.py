"""Resolves the intent of exact syntax and of unambiguous messages, without a model."""

import re
from typing import NamedTuple, cast

from c2t import languages
from c2t.intents.labels import REPLY_SCOPES, Intent, Scope
from c2t.languages import Language
from c2t.languages.text import WORD, has_sentence_end
from c2t.parsing import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    SmallTalk,
    UnsupportedLanguage,
    parse_message,
    parse_revision_request,
)
from c2t.parsing.instructions import parse_instruction
from c2t.parsing.parser import normalize_message
from c2t.parsing.storyline import (
    MAX_PHRASE_LENGTH,
    MAX_WISH_LENGTH,
    PIPE_PATTERN,
    has_pipe,
    normalize_input,
)

_MAX_PHRASE_WORDS = 3
"""A comma-separated item with more words may be a clause instead of a phrase."""
_MAX_COMMAND_LENGTH = 60
_MAX_SUBJECT_WORDS = 7  # The number of leading words that a narrative verb must be among.


class MessageAnalysis(NamedTuple):
    text: str
    """The normalized message."""
    parse_result: ParseResult
    intent: Intent | None
    """None if no rule applies, and the message needs the classifier."""


def analyze_message(raw_text: str, scope: Scope, fallback_language: str) -> MessageAnalysis:
    """Parse `raw_text` and apply the rules. Raises `Refusal` for invalid or unsafe input."""
    text = normalize_message(raw_text)
    if scope in REPLY_SCOPES and (stripped_text := text.rstrip("| ")):
        text = stripped_text
    parse_result = parse_message(text, fallback_language)
    language = languages.get_language(languages.detect_language(text, fallback_language))
    intent = (
        _match_phrase_answer(text, parse_result)
        if scope == "phrases"
        else _match_command(text, scope, language)
    )
    intent = intent or _match_request(text, parse_result, scope)
    if not intent and _is_narrative(text, scope, language):
        intent = None if scope == "phrases" else "text"
    return MessageAnalysis(text, parse_result, intent)


def is_standalone_request(raw_text: str, fallback_language: str) -> bool:
    """Return whether `raw_text` is a request or a command, not an input prompt's answer."""
    text = normalize_input(raw_text)
    if not text:
        return False
    language = languages.get_language(languages.detect_language(text, fallback_language))
    # Require a verb, since a title or a note can resemble an instruction without one: "A tale of
    # two cats".
    is_order = language.request_keywords.verbs.match(text) and parse_instruction(text)
    is_command = text[0].islower() and _match_command(text, "latest", language)
    return bool(has_pipe(text) or is_order or is_command)


def is_declarative_sentence(text: str) -> bool:
    return not text[0].islower() and has_sentence_end(text) and "?" not in text


def _match_phrase_answer(text: str, parse_result: ParseResult) -> Intent | None:
    """Match `text` as a phrase list in scope "phrases", where commands are phrases too."""
    is_list = (
        isinstance(parse_result, AmbiguousRequest)
        or _has_only_short_items(text, 5)
        # Overlong: parsing raises `Refusal`.
        or (len(text) > MAX_PHRASE_LENGTH and not has_sentence_end(text))
    )
    return "phrases" if is_list and "?" not in text and not parse_instruction(text) else None


def _match_command(text: str, scope: Scope, language: Language) -> Intent | None:
    """Match the name of an action, or a revision that consists only of keywords."""
    keywords, head = language.request_keywords, PIPE_PATTERN.split(text)[0]
    marker = keywords.list_markers.search(head)
    has_phrases = has_pipe(text) or bool(marker)
    head = head[: marker.start()] if marker else head
    if len(head) > _MAX_COMMAND_LENGTH or text[0] in '"«“—–':
        return None
    words = " ".join(WORD.findall(keywords.polite_suffixes.remove(head)))
    command = next((name for name, item in keywords.commands.items() if item.fullmatch(words)), "")
    if command and (not has_phrases or (command == "finish" and scope != "new")):
        return cast(Intent, command)
    # Outside `REPLY_SCOPES`, "bedtime story" is a new story's instruction, not a revision.
    if scope == "new" or (scope not in REPLY_SCOPES and parse_instruction(head)):
        return None
    revision = parse_revision_request(head)
    if revision and revision.is_continuation:
        return "continue"
    if not revision or has_phrases:
        return None
    return "continue" if scope == "next-part" else "revise"


def _match_request(text: str, parse_result: ParseResult, scope: Scope) -> Intent | None:
    """Match the request syntax, a phrase list or an instruction."""
    instruction = parse_instruction(PIPE_PATTERN.split(text)[0])
    match parse_result:
        case SmallTalk():
            return None if scope in ("next-part", "phrases", "replacement") else "help"
        case UnsupportedLanguage():
            is_short = scope in REPLY_SCOPES and _has_only_short_items(text)
            return "order" if instruction else "phrases" if is_short or has_pipe(text) else "text"
        case ParsedRequest() | MultipartRequest():
            return "order" if _is_new_story_instruction(text) else "phrases"
        case AmbiguousRequest() if parse_result.ambiguity == "slip" or has_pipe(text):
            return "phrases"
        case AmbiguousRequest() if ";" in text:
            return "phrases"
        case IncompleteRequest(request) if instruction:
            if request.storyline.prompt:
                return "order" if _is_new_story_instruction(text) else "text"
            if scope == "new" or (scope not in REPLY_SCOPES and not request.storyline.wish):
                return "order"
    is_short_answer = scope == "next-part" and _has_only_short_items(text) and "," in text
    return "phrases" if is_short_answer and not has_sentence_end(text) else None


def _is_new_story_instruction(text: str) -> bool:
    """Return whether `text` is an instruction that, in a reply, names a subject or a genre."""
    head = PIPE_PATTERN.split(text)[0]
    instruction = parse_instruction(head)
    if not instruction or not instruction.is_certain:
        return False
    keywords = languages.get_language(instruction.source_language).request_keywords
    if keywords.continuations.match(head):
        return False
    marker = keywords.list_markers.search(head)
    description = (head[: marker.start()] if marker else head).replace(instruction.prompt, "")
    return bool(instruction.subject or keywords.genres.search(description))


def _is_narrative(text: str, scope: Scope, language: Language) -> bool:
    """Return whether `text` is a complete third-person sentence, dialogue or a long passage."""
    keywords = language.request_keywords
    if len(text) > MAX_WISH_LENGTH or keywords.dialogue_tags.search(text):
        return True
    if not is_declarative_sentence(text):
        return False
    if scope in ("next-part", "replacement") and len(language.find_sentence_spans(text)) > 2:
        return True
    first_word, *next_words = WORD.findall(text)[:_MAX_SUBJECT_WORDS] or [""]
    has_verb = any(
        language.is_past_tense(word) or keywords.narrative_verbs.fullmatch(word)
        for word in next_words or [first_word]
    )
    return has_verb and not keywords.meta_words.search(text)


def _has_only_short_items(text: str, max_word_count: int = _MAX_PHRASE_WORDS) -> bool:
    return all(len(item.split()) <= max_word_count for item in re.split("[,;\n]", text))
