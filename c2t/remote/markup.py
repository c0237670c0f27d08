"""Removes thinking blocks and Markdown from a remote model's response."""

import re

_THINKING_TAG = "think|thinking|thought|reasoning"
_THINKING_START_PATTERN = re.compile(rf"<(?:{_THINKING_TAG})>|\[THINK\]")
_THINKING_END_PATTERN = re.compile(rf"</(?:{_THINKING_TAG})>|\[/THINK\]")
_INVISIBLE_PATTERN = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
_REMOVED_PATTERN = re.compile(
    r"^ *(?:```\w*|(?:[-*_=] *){3,})$|^ *(?:#{1,6} +|> ?|[*•] +)"
    r"|</?(?:b|i|u|p|em|strong|story|answer)>|<\|\w+\|>",
    re.MULTILINE,
)
_EMPHASIS_PATTERN = re.compile(
    r"(\*{2,3}|~~|`)(?=\S)(.+?)(?<=\S)\1|(?<!\w)(\*|_{1,3})(?=[^\s_])(.+?)(?<=[^\s_])\3(?!\w)"
)
_LINK_PATTERN = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_HEADING_PATTERN = re.compile(r"^ *#{1,6} .*$", re.MULTILINE)


def strip_thinking(text: str) -> str:
    """Remove thinking blocks from the response, even if the start or end tag is missing."""
    answer = _THINKING_START_PATTERN.split(_THINKING_END_PATTERN.split(text)[-1], maxsplit=1)[0]
    return _INVISIBLE_PATTERN.sub("", answer).strip()


def remove_headings(text: str) -> str:
    return _HEADING_PATTERN.sub("", text)


def strip_markdown(text: str) -> str:
    """Return `text` without Markdown syntax, with at most one blank line between paragraphs."""
    text = _LINK_PATTERN.sub(r"\1", _REMOVED_PATTERN.sub("", text))
    for _ in range(2):  # Emphasis may be nested.
        text = _EMPHASIS_PATTERN.sub(r"\2\4", text)
    lines = [re.sub(r"[ \t]+", " ", line).strip() for line in text.replace("**", "").split("\n")]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
