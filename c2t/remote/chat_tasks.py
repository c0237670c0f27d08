"""Auxiliary tasks for a remote model: classification and a short completion."""

import re
from collections.abc import Sequence

from c2t.errors import Refusal
from c2t.languages import Language
from c2t.languages.text import normalize_for_matching
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.parsing.storyline import Storyline
from c2t.remote.cleaning import is_refusal
from c2t.remote.client import ChatClient, RefusedError
from c2t.remote.markup import strip_markdown
from c2t.safety.request_classifier import LABELS, build_classifier_messages

_MAX_CHOICE_LENGTH = 200
_MAX_CHARS_PER_TOKEN = 6
# Log-probability of an unselected choice, tuned on the intents' dev split: at -20, the n-gram model
# could never lower the confidence.
_REJECTED_CHOICE_LOGPROB = -6.0
_CONTROL_STORYLINE = Storyline("The dog ran away.", ("dark forest", "way home"))


async def screen_request(
    client: ChatClient, storyline: Storyline, style: str, language: Language
) -> None:
    """Raise `Refusal` if the model classifies `storyline` as harmful.

    An answer has no probability to threshold, so a model that also flags a harmless control request
    is ignored.
    """

    async def is_harmful(request: Storyline) -> bool:
        messages = [ChatMessage(*message) for message in build_classifier_messages(request, style)]
        return bool(messages) and await select_choice(client, messages, LABELS, language) == 1

    if await is_harmful(storyline) and not await is_harmful(_CONTROL_STORYLINE):
        raise Refusal("unfit-request")


async def score_choices(
    client: ChatClient, messages: Sequence[ChatMessage], choices: Sequence[str], language: Language
) -> list[float] | None:
    """Return 0 for the selected choice and `_REJECTED_CHOICE_LOGPROB` for the others.

    Returns None if the model's response matches none of `choices`.
    """
    answer_index = await select_choice(client, messages, choices, language)
    if answer_index is None:
        return None
    return [
        0.0 if index == answer_index else _REJECTED_CHOICE_LOGPROB for index in range(len(choices))
    ]


async def select_choice(
    client: ChatClient, messages: Sequence[ChatMessage], choices: Sequence[str], language: Language
) -> int | None:
    """Return the index in `choices` of the model's response, or None if none matches."""
    *history, question = messages
    instruction = language.remote_templates.choice_instruction.format(
        choices=", ".join(choice.strip() for choice in choices)
    )
    completion = await client.complete(
        [*history, question._replace(text=f"{question.text}\n\n{instruction}")],
        max_length=_MAX_CHOICE_LENGTH,
        temperature=0,
    )
    answer = normalize_for_matching(strip_markdown(completion.text))
    if is_refusal(answer, language):
        raise RefusedError
    patterns = [rf"(?<!\w){re.escape(normalize_for_matching(c.strip()))}(?!\w)" for c in choices]
    leading = [i for i, pattern in enumerate(patterns) if re.match(rf"\W*{pattern}", answer)]
    if leading:
        return max(leading, key=lambda index: len(choices[index]))
    trailing = [i for i, pattern in enumerate(patterns) if re.search(rf"{pattern}\W*$", answer)]
    return trailing[0] if len(trailing) == 1 else None


async def complete_line(
    client: ChatClient, messages: Sequence[ChatMessage], max_tokens: int, language: Language
) -> str:
    """Return the response to `messages` as one line of plain text, as the local model does."""
    completion = await client.complete(
        messages, max_length=max_tokens * _MAX_CHARS_PER_TOKEN, temperature=0
    )
    if is_refusal(completion.text, language):
        raise RefusedError
    return " ".join(strip_markdown(completion.text).split())
