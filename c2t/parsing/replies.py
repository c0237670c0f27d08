"""Parses messages other than story requests: small talk and revision requests."""

from dataclasses import replace

from c2t import languages, safety
from c2t.languages import Language
from c2t.languages.keyword_pattern import KeywordPattern
from c2t.languages.request_keywords import RequestKeywords
from c2t.languages.text import WORD
from c2t.parsing.instructions import detect_style, parse_instruction
from c2t.parsing.length import convert_length_to_tokens, extract_length
from c2t.parsing.results import (
    LONGER_LENGTH_FACTOR,
    SHORTER_LENGTH_FACTOR,
    RevisionRequest,
    SmallTalk,
)
from c2t.parsing.storyline import MAX_WISH_LENGTH, Storyline, has_pipe, normalize_input

_MAX_SMALL_TALK_LENGTH = 120
_MAX_LENGTH_WORDS = 5


def detect_small_talk(raw_text: str) -> SmallTalk | None:
    """Match only if all of `raw_text` is small talk: "Hello, said the cat" returns None."""
    text = normalize_input(raw_text)
    if not text or len(text) > _MAX_SMALL_TALK_LENGTH or has_pipe(text) or ";" in text.rstrip(";)"):
        return None
    if not WORD.search(text):
        return SmallTalk("about" if "?" in text else "remark")
    # Quoted text is dialogue, and three or more lines are a phrase list.
    if text[0] in '"«“—–' or text.count("\n") > 1:
        return None
    for language in languages.get_supported_languages():
        keywords = language.request_keywords
        kinds, rest = _consume_keywords(text, {**keywords.small_talk, "": keywords.fillers})
        if not rest and (kind := next((kind for kind in keywords.small_talk if kind in kinds), "")):
            return SmallTalk(kind)
        if _is_question_about_bot(text, keywords):
            return SmallTalk("about")
    return None


def _is_question_about_bot(text: str, keywords: RequestKeywords) -> bool:
    is_question = (
        text.endswith("?") and "\n" not in text and not keywords.dialogue_tags.search(text)
    )
    return bool(is_question and keywords.bot_topics.search(text) and not parse_instruction(text))


def parse_revision_request(raw_text: str) -> RevisionRequest | None:
    """Parse a reply that consists only of keywords, such as "a bit longer", or return None."""
    text = normalize_input(raw_text)
    if has_pipe(text) or not WORD.search(text) or text[0] in '"«“—–-':
        return None
    revisions = (_parse_revision(text, item) for item in languages.get_supported_languages())
    return next((item for item in revisions if not item.text and item != RevisionRequest()), None)


def parse_as_revision(text: str, fallback_language: str) -> RevisionRequest:
    """Parse the normalized `text`, which is known to request a change to a story."""
    safety.check_request_safety(Storyline("", wish=text))
    language = languages.get_language(languages.detect_language(text, fallback_language))
    if revision := parse_revision_request(text):
        return revision
    revision, words = _parse_revision(text, language), text.split()
    # A duration is a length only if the message is about length: "too short, I need five minutes".
    is_about_length = revision.length_factor != 1 or len(words) <= _MAX_LENGTH_WORDS
    if is_about_length and not revision.token_count:
        word_groups = (" ".join(words[start : start + 2]) for start in range(len(words)))
        length, _ = extract_length(list(word_groups), language.request_keywords)
        revision = replace(revision, token_count=convert_length_to_tokens(language.code, *length))
    return replace(revision, text=text)


def _parse_revision(text: str, language: Language) -> RevisionRequest:
    keywords = language.request_keywords
    length, [text_without_length] = extract_length([text], keywords)
    patterns_by_kind = {
        "longer": keywords.longer,
        "shorter": keywords.shorter,
        "continue": keywords.continue_keywords,
        **keywords.styles,
        **{kind: keywords.small_talk[kind] for kind in ("thanks", "remark")},
        "filler": keywords.fillers,
        "link": keywords.genre_prefixes,
    }
    matched_kinds, rest = _consume_keywords(text_without_length, patterns_by_kind)
    if any(length) and not set(rest.lower().split()) - language.function_words:
        rest = ""
    # Keywords do not apply if negated ("less funny") or incidental ("add a funny dog").
    is_affirmative = not keywords.negations.search(text)
    changes_style = is_affirmative and (not rest or keywords.style_change_patterns.search(text))
    changes_length = is_affirmative and (
        not rest
        or matched_kinds & {"longer", "shorter"}
        or keywords.length_change_patterns.search(text)
    )
    length_factor = (
        LONGER_LENGTH_FACTOR
        if keywords.longer.search(text)
        else SHORTER_LENGTH_FACTOR
        if keywords.shorter.search(text)
        else 1
    )
    return RevisionRequest(
        text=text if rest else "",
        style=detect_style(text, keywords) if changes_style else "",
        length_factor=length_factor if changes_length else 1,
        token_count=convert_length_to_tokens(language.code, *length),
        is_continuation="continue" in matched_kinds,
    )


def _consume_keywords(
    text: str, patterns_by_kind: dict[str, KeywordPattern]
) -> tuple[set[str], str]:
    """Consume the leading keywords of `text`, and return their kinds and the remaining words."""
    matched_kinds: set[str] = set()
    text = " ".join(WORD.findall(text[:MAX_WISH_LENGTH]))
    while matches := [
        (match.end(), kind)
        for kind, pattern in patterns_by_kind.items()
        if (match := pattern.match(text))
    ]:
        end, kind = max(matches, key=lambda item: item[0])
        matched_kinds.add(kind)
        text = text[end:].lstrip(" -")
    return matched_kinds, text
