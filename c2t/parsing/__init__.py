"""Parsing of user input, shared by the bot, `c2t write` and `Writer.write`.

`parse_message(raw_text, fallback_language)` classifies a message and returns one of:

    ParsedRequest        a complete request: storyline, language, translations, `apply_to(base)`
    IncompleteRequest    a prompt or subject without phrases; `.request` has the parsed fields
    AmbiguousRequest     two results, `.as_intended` and `.as_prompt`; `.ambiguity` is the cause
    MultipartRequest     more than `MAX_PHRASES` phrases; `.parts` are generated sequentially
    SmallTalk            `.kind` is greeting, about, thanks, farewell or remark
    UnsupportedLanguage  `.language` is the ISO code of the detected or requested language

`fallback_language` applies to a message that contains no words. The other entry points are:

    parse_phrase_reply              adds the phrases in a follow-up message to a request
    parse_file                      parses a list file of at most `MAX_FILE_SIZE` bytes
    parse_word_list                 returns the entries of a pasted list or a file
    parse_revision_request          parses a reply that consists only of keywords: "longer"
    detect_small_talk               the small talk check alone, for use while input is pending
    detect_storyline_language       returns a storyline's language code
    parse_request, require_request  for non-interactive callers, which cannot ask for clarification

Invalid input and requests that fail the safety filter raise `Refusal`. Bot handlers call these
functions through `bot.framework.parsing.run_parser`.
"""

from c2t.parsing.language_detection import detect_storyline_language
from c2t.parsing.lists.entries import ListEntry, WordList
from c2t.parsing.lists.files import MAX_FILE_SIZE
from c2t.parsing.lists.reader import parse_word_list
from c2t.parsing.parser import (
    parse_file,
    parse_message,
    parse_phrase_reply,
    parse_request,
    require_request,
)
from c2t.parsing.replies import detect_small_talk, parse_revision_request
from c2t.parsing.results import (
    AmbiguousRequest,
    IncompleteRequest,
    MultipartRequest,
    ParsedRequest,
    ParseResult,
    RevisionRequest,
    SmallTalk,
    UnsupportedLanguage,
)

__all__ = [
    "MAX_FILE_SIZE",
    "AmbiguousRequest",
    "IncompleteRequest",
    "ListEntry",
    "MultipartRequest",
    "ParseResult",
    "ParsedRequest",
    "RevisionRequest",
    "SmallTalk",
    "UnsupportedLanguage",
    "WordList",
    "detect_small_talk",
    "detect_storyline_language",
    "parse_file",
    "parse_message",
    "parse_phrase_reply",
    "parse_request",
    "parse_revision_request",
    "parse_word_list",
    "require_request",
]
