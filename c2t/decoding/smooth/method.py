"""Entry point of `smooth`: selects the algorithm for the type of causal LM."""

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.smooth.base_model.method import decode_with_base_model
from c2t.decoding.smooth.chat_model.method import decode_with_chat_model
from c2t.decoding.state import GenerationState


def decode_smooth(state: GenerationState) -> DecodingGenerator[None]:
    if state.has_chat_prompt:
        yield from decode_with_chat_model(state)
    else:
        yield from decode_with_base_model(state)
