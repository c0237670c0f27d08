"""Predicts a chat model's paragraph breaks, although line break tokens are masked in sampling."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import DecodingGenerator, LogprobCall, NextTokenResult, TokenCandidate
from c2t.decoding.token_sequence import TokenSequence
from c2t.models.tokenization.vocabulary import Vocabulary

PARAGRAPH_BREAK = "\n\n"
_TOKEN_WITH_BREAK = re.compile(rf'([.!?…]*["”»]?\.?){PARAGRAPH_BREAK}')
_MIN_BOUNDARY_LOGPROB = -1.0

Boundary = Literal["sentence", "paragraph", "turn"]


@lru_cache(maxsize=8)
def find_break_tokens(vocabulary: Vocabulary) -> dict[int, int]:
    """Map each token of punctuation and a paragraph break to the token of that punctuation."""
    encodings = {
        token_id: vocabulary.encode_continuation(match[1])
        for token_id, text in enumerate(vocabulary.token_texts)
        if text.endswith("\n") and (match := _TOKEN_WITH_BREAK.fullmatch(text)) and match[1]
    }
    return {token_id: ids[0] for token_id, ids in encodings.items() if len(ids) == 1}


def merge_break_tokens(result: NextTokenResult, break_tokens: dict[int, int]) -> NextTokenResult:
    """Add the probability of each of `break_tokens` to that of its punctuation token.

    Otherwise a sentence that ends a paragraph would run on, because its last token is masked.
    """
    logprobs = {candidate.token_id: candidate.logprob for candidate in result.candidates}
    candidates = {candidate.token_id: candidate for candidate in result.candidates}
    for break_id, token_id in break_tokens.items():
        if result.logprobs[break_id] > result.candidates[-1].logprob:
            logprob = float(
                np.logaddexp(result.logprobs[break_id], logprobs.get(token_id, -np.inf))
            )
            logprobs[token_id] = logprob
            candidates[token_id] = TokenCandidate(token_id, logprob, logprob)
    ranked = sorted(candidates.values(), key=lambda candidate: -candidate.score)
    return result._replace(candidates=ranked)


def predict_boundary(
    config: DecodingConfig, sequence: TokenSequence
) -> DecodingGenerator[Boundary]:
    """Return whether the model ends a sentence, a paragraph or its turn after `sequence`."""
    vocabulary, token_ids = config.vocabulary, sequence.token_ids
    assert vocabulary.chat_template
    continuations = (
        token_ids[-1:],
        (token_ids[-1], vocabulary.chat_template.end_of_turn_token_id),
        _encode_last_token_with_break(vocabulary, sequence),
    )
    last_logprob, turn_logprob, break_logprob = yield [
        LogprobCall(token_ids[:-1], continuation, sequence.pinned_prefix_length)
        for continuation in continuations
    ]
    total_logprob = max(last_logprob, break_logprob)
    if turn_logprob - total_logprob > _MIN_BOUNDARY_LOGPROB:
        return "turn"
    return "paragraph" if break_logprob - total_logprob > _MIN_BOUNDARY_LOGPROB else "sentence"


def append_paragraph_break(vocabulary: Vocabulary, sequence: TokenSequence) -> TokenSequence:
    return replace(
        sequence,
        token_ids=(*sequence.token_ids[:-1], *_encode_last_token_with_break(vocabulary, sequence)),
        text=sequence.text + PARAGRAPH_BREAK,
        requires_word_boundary=False,
    )


def _encode_last_token_with_break(vocabulary: Vocabulary, sequence: TokenSequence) -> list[int]:
    last_text = vocabulary.token_texts[sequence.token_ids[-1]]
    return vocabulary.encode_continuation(last_text + PARAGRAPH_BREAK)
