"""Auxiliary tasks for a chat model: classification by scoring, and a greedy completion."""

from collections.abc import Sequence

from c2t.decoding.model_calls import DecodingGenerator, LogprobCall, NextTokenCall, NextTokenResult
from c2t.models.tokenization.chat_template import ChatMessage
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.parsing.storyline import Storyline
from c2t.safety.request_classifier import LABELS, build_classifier_messages, check_classifier_result


def score_choices(
    vocabulary: Vocabulary, messages: Sequence[ChatMessage], choices: Sequence[str]
) -> DecodingGenerator[list[float]]:
    """Return the log-probability that the response to `messages` starts with each of `choices`."""
    assert vocabulary.chat_template
    prompt = vocabulary.chat_template.encode(messages)
    return (
        yield [
            LogprobCall(prompt, vocabulary.encode(choice), uses_full_vocabulary=True)
            for choice in choices
        ]
    )


def screen_request(
    vocabulary: Vocabulary, storyline: Storyline, style: str, model_name: str
) -> DecodingGenerator[None]:
    """Raise `Refusal` if the causal LM is a chat model and classifies `storyline` as harmful."""
    messages = [ChatMessage(*message) for message in build_classifier_messages(storyline, style)]
    if messages and vocabulary.chat_template:
        logprobs = yield from score_choices(vocabulary, messages, LABELS)
        check_classifier_result(logprobs, model_name)


def complete_greedily(
    vocabulary: Vocabulary, messages: Sequence[ChatMessage], max_tokens: int
) -> DecodingGenerator[str]:
    """Return the greedy response to `messages`, as one line in the language's alphabet."""
    assert vocabulary.chat_template
    prompt = vocabulary.chat_template.encode(messages)
    stop_token_ids = (vocabulary.chat_template.end_of_turn_token_id,)
    token_ids: list[int] = []
    while len(token_ids) < max_tokens:
        call = NextTokenCall((*prompt, *token_ids), 1, logprob_token_ids=stop_token_ids)
        result: NextTokenResult = (yield [call])[0]
        best = result.candidates[0]
        if max(result.logprobs.values()) > best.logprob:
            break
        token_ids.append(best.token_id)
    return vocabulary.decode_continuations([token_ids])[0].strip()
