"""Extracts the story from a remote model's response, and joins it to the user's prompt."""

import re
from difflib import SequenceMatcher

from c2t.decoding.config import RequestConfig
from c2t.languages import Language
from c2t.languages.text import (
    WORD,
    capitalize_first_word,
    find_unclosed_quotes,
    get_last_word,
    has_sentence_end,
    normalize_for_matching,
)
from c2t.parsing.storyline import strip_quotes
from c2t.remote.markup import remove_headings, strip_markdown

_MAX_TITLE_WORDS = 10
_MAX_PREAMBLE_LINE_WORDS = 40
# Similarity threshold for a repeated prompt, in which the model may have corrected a typo. Short
# texts must match exactly.
_MIN_SIMILARITY, _MIN_FUZZY_LENGTH = 0.88, 15
_BOLD_LINE_PATTERN = re.compile(r"^\*\*([^*\n]+)\*\*$", re.MULTILINE)


def extract_story(config: RequestConfig, response: str) -> str:
    """Return `storyline.prompt` followed by the story text in `response`, if it has any."""
    language, prompt = config.language, config.storyline.prompt
    bold_lines = _BOLD_LINE_PATTERN.findall(response)
    text = _strip_preamble(config, strip_markdown(remove_headings(response)), bold_lines)
    text = strip_quotes(_strip_postscript(config, text))
    text = _strip_repeated_sentences(config, text)
    if not prompt:
        return text
    if not language.is_sentence_start(prompt) or prompt.endswith(("…", "...")):
        text = _strip_repeated_fragment(prompt, text, language)
    return _join_continuation(prompt, text, language)


def extract_title(response: str, language: Language) -> str:
    """Return the title in `response`, or "" if it has none."""
    templates = language.remote_templates
    lines = [
        line
        for line in strip_markdown(response).split("\n")
        if WORD.search(line)
        and not line.endswith(":")
        and not templates.preamble_pattern.match(normalize_for_matching(line))
    ]
    if not lines or is_refusal(lines[0], language):
        return ""
    title = strip_quotes(templates.title_label_pattern.sub("", lines[0]).rstrip(".")).rstrip(".")
    return capitalize_first_word(title) if 0 < len(title.split()) <= _MAX_TITLE_WORDS else ""


def is_refusal(response: str, language: Language) -> bool:
    return bool(language.remote_templates.refusal_pattern.match(normalize_for_matching(response)))


def drop_incomplete_sentence(text: str, start: int, language: Language) -> str:
    """Truncate `text` to its last complete sentence, retaining at least `start` characters."""
    ends = [end for _, end in language.find_sentence_spans(text)]
    return text[: max([start, *(end for end in ends if language.is_sentence_end(text[:end]))])]


def _strip_preamble(config: RequestConfig, text: str, bold_lines: list[str]) -> str:
    """Remove leading meta-commentary and a title line from the response."""
    language, templates = config.language, config.language.remote_templates
    while text:
        line, _, rest = text.partition("\n")
        sentence_end = language.find_sentence_spans(line)[0][1]
        inline_label = line[:sentence_end].partition(": ")[0] + ":"
        if text.startswith(inline_label + " ") and _is_meta_commentary(
            config, inline_label, templates.preamble_pattern
        ):
            text = text[len(inline_label) :].lstrip()
        elif _is_meta_commentary(config, line[:sentence_end], templates.preamble_pattern):
            introduces_story = line.endswith(":") and len(line.split()) <= _MAX_PREAMBLE_LINE_WORDS
            text = (rest if introduces_story else text[sentence_end:]).lstrip()
        elif templates.title_label_pattern.match(line) or (
            rest and _is_title_line(config, line, line in bold_lines, rest.startswith("\n"))
        ):
            text = rest.lstrip()
        else:
            break
    return text


def _is_title_line(config: RequestConfig, line: str, is_bold: bool, is_paragraph: bool) -> bool:
    if len(line.split()) > _MAX_TITLE_WORDS:
        return False
    prompt = config.storyline.prompt
    if prompt and _split_words(line) == _split_words(prompt):
        return True
    return is_bold or (is_paragraph and not has_sentence_end(line, ":,;"))


def _strip_postscript(config: RequestConfig, text: str) -> str:
    """Remove the text from the first meta-commentary line, then any trailing commentary."""
    pattern = config.language.remote_templates.postscript_pattern
    for line in re.finditer(r"\n(.+)", text):
        if _is_meta_commentary(config, line[1], pattern):
            text = text[: line.start()].rstrip()
            break
    for start, end in reversed(config.language.find_sentence_spans(text)):
        is_quoted = find_unclosed_quotes(text[:start])[0]
        is_dialogue = text[:start].rpartition("\n")[2].startswith(("—", "–", "-"))
        if is_quoted or is_dialogue or not _is_meta_commentary(config, text[start:end], pattern):
            break
        text = text[:start].rstrip()
    return text


def _is_meta_commentary(config: RequestConfig, sentence: str, pattern: re.Pattern[str]) -> bool:
    """Return whether `sentence` matches `pattern` and does not come from the user's request."""
    match = pattern.match(normalize_for_matching(sentence))
    if not match:
        return False
    is_phrase = _split_words(match[0]) in map(_split_words, config.storyline.phrases)
    return not is_phrase and match[0] not in normalize_for_matching(config.storyline.prompt)


def _strip_repeated_sentences(config: RequestConfig, text: str) -> str:
    """Remove the leading sentences of `text` that repeat the prompt or the earlier parts."""
    language, storyline = config.language, config.storyline
    context = f"{storyline.past}\n{storyline.prompt}".rstrip()
    spans = language.find_sentence_spans(context)
    if storyline.prompt and not language.is_sentence_start(context):
        spans = spans[:-1]
    sentences = [" ".join(_split_words(context[start:end])) for start, end in spans]
    prompt_sentences = [
        sentence
        for sentence, (_, end) in zip(sentences, spans, strict=True)
        if end > len(storyline.past)
    ]
    for start, end in language.find_sentence_spans(text):
        sentence = " ".join(_split_words(text[start:end]))
        if sentence not in sentences and not any(
            _is_similar_text(sentence, prompt_sentence) for prompt_sentence in prompt_sentences
        ):
            return text[start:]
    return ""


def _strip_repeated_fragment(prompt: str, text: str, language: Language) -> str:
    """Remove the words at the start of `text` that repeat the unfinished end of `prompt`."""
    fragment_words = _split_words(prompt[language.find_sentence_spans(prompt)[-1][0] :])
    matches = list(WORD.finditer(text))[: len(fragment_words)]
    words = [normalize_for_matching(match[0]) for match in matches]
    for count in range(len(words), 0, -1):
        is_complete = count == len(fragment_words)
        if words[:count] == fragment_words[-count:] or (
            is_complete and _is_similar_text(" ".join(words), " ".join(fragment_words))
        ):
            rest = text[matches[count - 1].end() :]
            prompt_suffix = prompt[list(WORD.finditer(prompt))[-1].end() :]
            return rest.removeprefix(prompt_suffix).lstrip(".,;:…" if prompt_suffix else "").strip()
    return text.lstrip(".… ") if text.startswith(("…", "...")) else text


def _join_continuation(prompt: str, text: str, language: Language) -> str:
    if not WORD.search(text):
        return prompt
    if text[0] in ".,;:!?…)»”" or prompt[-1] in "(«“„":
        return prompt + text
    first_word = text.split()[0]
    is_closed_class = (
        first_word.lower() in language.function_words
        or language.get_word_class(first_word.lower()) == "other"
    )
    is_new_sentence = first_word.istitle() and first_word != "I" and is_closed_class
    last_word = normalize_for_matching(get_last_word(prompt))
    lacks_period = is_new_sentence and last_word and last_word not in language.function_words
    return f"{prompt}{'.' if lacks_period else ''} {text}"


def _is_similar_text(text: str, expected: str) -> bool:
    return (
        len(expected) >= _MIN_FUZZY_LENGTH
        and abs(text.count(" ") - expected.count(" ")) <= len(expected) // 40
        and SequenceMatcher(None, text, expected, autojunk=False).ratio() >= _MIN_SIMILARITY
    )


def _split_words(text: str) -> list[str]:
    return WORD.findall(normalize_for_matching(text))
