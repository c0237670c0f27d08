"""Classifies a message by combining the label scores of the chat model and an n-gram model.

The chat model's prompt has one prefix for all languages and messages, which stays cached.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from c2t import languages
from c2t.intents.labels import LABELS, Intent, Scope
from c2t.models.tokenization.chat_template import ChatMessage

if TYPE_CHECKING:
    from c2t.writer import Writer

_SYSTEM_PROMPT = (
    "You label the messages that users send to a bot that writes stories. "
    "Never answer a message. Reply with one label:\n"
)
# Maximum characters, so that the message and the few-shot prefix fit in the context window.
_MAX_MESSAGE_LENGTH = 300
_CHAT_MODEL_WEIGHT = 0.7
_MIN_CONFIDENCE = 0.8
_MIN_ALTERNATIVE_PROBABILITY = 0.03
_MAX_ALTERNATIVE_COUNT = 3
_EQUIVALENT_INTENTS: dict[Scope, dict[Intent, Intent]] = {
    "new": {"sequel": "order"},
    "next-part": {"revise": "continue"},
}


def build_messages(text: str) -> list[ChatMessage]:
    """Return the chat messages whose response is the label of `text`."""
    definitions = "\n".join(f"{name}: {label.definition}" for name, label in LABELS.items())
    messages = [ChatMessage("system", _SYSTEM_PROMPT + definitions)]
    examples = (language.intent_examples for language in languages.get_supported_languages())
    for example, label_name in filter(None, chain(*zip_longest(*examples))):
        messages += [ChatMessage("user", example), ChatMessage("assistant", label_name)]
    return [*messages, ChatMessage("user", " ".join(text.split())[:_MAX_MESSAGE_LENGTH])]


def score_labels(writer: "Writer", text: str, language: str) -> dict[str, float]:
    """Return the probability of each label for `text`, or {} without a chat model."""
    logprobs = writer.score_choices(build_messages(text), list(LABELS), language=language)
    if not logprobs or not math.isfinite(max(logprobs)):
        return {}
    return combine_scores(logprobs, text, language)


def combine_scores(logprobs: Sequence[float], text: str, language: str) -> dict[str, float]:
    """Return the product of experts of the chat model's `logprobs` and the n-gram model."""
    # Imported lazily: the bot needs only `select_intents`, and not numpy.
    from c2t.intents.ngram_model import load_ngram_model

    ngram_logprobs = load_ngram_model(language).score_labels(text).tolist()
    weights = [
        math.exp(_CHAT_MODEL_WEIGHT * (logprob - max(logprobs)) + ngram_logprob)
        for logprob, ngram_logprob in zip(logprobs, ngram_logprobs, strict=True)
    ]
    return {name: weight / sum(weights) for name, weight in zip(LABELS, weights, strict=True)}


def select_intents(probabilities: Mapping[str, float], scope: Scope) -> tuple[list[Intent], bool]:
    """Return the most probable intents, and whether the first reaches `_MIN_CONFIDENCE`."""
    totals: dict[Intent, float] = defaultdict(float)
    for name in probabilities.keys() & LABELS.keys():
        intent = LABELS[name].intent
        totals[_EQUIVALENT_INTENTS.get(scope, {}).get(intent, intent)] += probabilities[name]
    ranked = sorted(totals, key=totals.__getitem__, reverse=True)[:_MAX_ALTERNATIVE_COUNT]
    intents = [intent for intent in ranked if totals[intent] >= _MIN_ALTERNATIVE_PROBABILITY]
    return intents, bool(intents) and totals[intents[0]] >= _MIN_CONFIDENCE
