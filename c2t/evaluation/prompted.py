"""The prompting-only baseline: sample a chat model's response without phrase constraints."""

import math

from c2t.decoding.model_calls import DecodingGenerator, NextTokenResult
from c2t.decoding.prompt import encode_chat_prompt
from c2t.decoding.smooth.beam_search import BeamConfig, BeamSampler
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import has_sentence_end

_MAX_LENGTH_RATIO = 3  # Step limit, relative to `options.max_tokens`.


def decode_prompted(state: GenerationState) -> DecodingGenerator[None]:
    """Sample one response to the chat prompt without control tags, at `smooth`'s temperature."""
    chat_template, prompt = state.config.vocabulary.chat_template, state.prompt
    assert chat_template
    chat_prompt, _ = encode_chat_prompt(state.config, chat_template, with_control_tags=False)
    prefix = TokenSequence(
        (*chat_prompt, *prompt.token_ids[prompt.pinned_prefix_length :]),
        prompt.text,
        prompt.requires_word_boundary,
        len(chat_prompt),
    )
    sampler = BeamSampler(state, [prefix], None, BeamConfig(beam_width=1))
    eos_token_id = chat_template.end_of_turn_token_id
    for step in range(_MAX_LENGTH_RATIO * state.config.options.max_tokens):
        model_call = sampler.build_model_call(sampler.beams[0], logprob_token_ids=(eos_token_id,))
        result: NextTokenResult = (yield [model_call])[0]
        can_stop = step and has_sentence_end(state.sequence.text)
        if can_stop and state.random.random() < math.exp(result.logprobs[eos_token_id]):
            return
        sampler.step([result])
        if not sampler.beams:
            return
        state.sequence = sampler.beams[0].sequence
