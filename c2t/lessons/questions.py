"""Comprehension questions. Each is generated from one sentence, which must contain its answer."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from c2t import languages
from c2t.errors import ModelsUnavailable
from c2t.languages import Language
from c2t.languages.text import WORD, has_sentence_end, normalize_for_matching, strip_stress
from c2t.lessons.grading import find_unmatched_words
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.parsing.storyline import Storyline
from c2t.safety import OutputFilter
from c2t.story import Question, Story

if TYPE_CHECKING:
    from c2t.writer import Writer

_MAX_RESPONSE_TOKENS = 60
_MAX_ATTEMPTS_PER_QUESTION = 3
_MIN_SENTENCE_WORDS = 4
_CONTEXT_SENTENCE_COUNT = 2
_MAX_NEW_QUESTION_WORDS = 1  # Maximum content words of a question that are absent from the text.
_RESPONSE_PATTERN = re.compile(r"([^?]+\?)\s*([^?]+)")


def add_questions(
    writer: "Writer",
    story: Story,
    count: int,
    *,
    language: str,
    text: str = "",
    is_active: Callable[[], bool] = lambda: True,
) -> Story:
    """Return `story` with up to `count` questions on `text`, which defaults to `story.text`."""
    if not count:
        return story
    questions = generate_questions(
        writer, text or story.text, count, language=language, is_active=is_active
    )
    return replace(story, questions=questions)


def generate_questions(
    writer: "Writer",
    text: str,
    count: int,
    *,
    language: str,
    is_active: Callable[[], bool] = lambda: True,
) -> tuple[Question, ...]:
    """Return up to `count` questions on `text`, in text order, each about a different sentence.

    Returns fewer if `text` has too few suitable sentences, `is_active` returns False or the models
    become unavailable, and none without a chat model.
    """
    rules = languages.get_language(language)
    text = strip_stress(text)
    sentences = [text[start:end] for start, end in rules.find_sentence_spans(text)]
    pending_indices = _order_sentences(sentences, count)[: _MAX_ATTEMPTS_PER_QUESTION * count]
    questions: dict[int, Question] = {}

    def generate_response(index: int) -> str | None:
        messages = _build_messages(sentences, index, language)
        return writer.complete(messages, language=language, max_tokens=_MAX_RESPONSE_TOKENS)

    while pending_indices and len(questions) < count and is_active():
        batch_size = count - len(questions)
        batch, pending_indices = pending_indices[:batch_size], pending_indices[batch_size:]
        try:
            with ThreadPoolExecutor(len(batch)) as pool:
                responses = list(pool.map(generate_response, batch))
        except ModelsUnavailable:
            break
        for index, response in zip(batch, responses, strict=True):
            question = parse_question(response or "", sentences[index], text, rules)
            if question and all(question.text != other.text for other in questions.values()):
                questions[index] = question
    return tuple(questions[index] for index in sorted(questions))


def parse_question(response: str, sentence: str, text: str, language: Language) -> Question | None:
    """Parse `response` as "Question? Answer.", or return None unless `sentence` supports it."""
    match = _RESPONSE_PATTERN.fullmatch(" ".join(response.split()))
    if not match or not has_sentence_end(match[2]):
        return None
    question, answer = match.groups()
    templates = _load_templates(language.code)
    opening_words = set(WORD.findall(normalize_for_matching(question))[:2])
    question_words = templates["question_words"].split()
    if opening_words.isdisjoint(question_words):
        return None
    if not opening_words.isdisjoint(templates["cause_questions"].split()) and set(
        WORD.findall(normalize_for_matching(sentence))
    ).isdisjoint(templates["cause_markers"].split()):
        return None
    neutral_words = [*question_words, *templates["neutral_words"].split()]
    new_answer_words = find_unmatched_words(answer, question, language)
    new_question_words = find_unmatched_words(question, text, language, neutral_words)
    is_word = language.request_keywords.is_word
    if (
        not new_answer_words
        or not all(
            _is_character_name(word, text, language)
            for word in find_unmatched_words(answer, sentence, language)
        )
        or len(new_question_words) > _MAX_NEW_QUESTION_WORDS
        or not all(is_word(normalize_for_matching(word)) for word in new_question_words)
        or OutputFilter(language, Storyline.continuing(sentence)).is_text_blocked(response)
    ):
        return None
    return Question(question, answer, sentence)


def _is_character_name(word: str, text: str, language: Language) -> bool:
    """Return whether `word` is a character name in `text`, which a pronoun may replace."""
    headwords = language.get_headwords(normalize_for_matching(word))
    occurrences = [
        other
        for other in WORD.findall(text)
        if headwords & language.get_headwords(normalize_for_matching(other))
    ]
    return bool(occurrences) and all(other[0].isupper() for other in occurrences)


def _order_sentences(sentences: Sequence[str], count: int) -> list[int]:
    """Return the indices of the suitable `sentences`, starting with `count` evenly spaced ones."""
    indices = [
        index
        for index, sentence in enumerate(sentences)
        if len(sentence.split()) >= _MIN_SENTENCE_WORDS and "?" not in sentence
    ]
    spaced = [indices[rank * len(indices) // count] for rank in range(count)] if indices else []
    return list(dict.fromkeys([*spaced, *indices]))


def _build_messages(sentences: Sequence[str], index: int, language: str) -> list[ChatMessage]:
    templates = _load_templates(language)
    messages = [ChatMessage("system", templates["system_prompt"])]
    for example in templates["examples"]:
        messages += [
            ChatMessage("user", templates["request"].format_map(example)),
            ChatMessage("assistant", example["response"]),
        ]
    context = " ".join(sentences[max(index - _CONTEXT_SENTENCE_COUNT, 0) : index]) or "…"
    request = templates["request"].format(context=context, sentence=sentences[index])
    return [*messages, ChatMessage("user", request)]


@cache
def _load_templates(language: str) -> dict[str, Any]:
    return languages.load_toml(language, "questions.toml")
