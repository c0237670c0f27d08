"""The decoding loop for chat models: generate one sentence at a time, then the title.

A chat model almost always generates the phrases itself, so the search only selects among its
sentences. If no candidate is valid, the base-model insertion search is the fallback.
"""

from dataclasses import replace

from c2t.decoding.model_calls import DecodingGenerator
from c2t.decoding.section_plan import is_long_story
from c2t.decoding.smooth.base_model.method import generate_fallback_sentence
from c2t.decoding.smooth.base_model.targets import SentenceEndTarget
from c2t.decoding.smooth.beam_search import BeamConfig, BeamSampler
from c2t.decoding.smooth.chat_model.line_breaks import PARAGRAPH_BREAK
from c2t.decoding.smooth.chat_model.long_story import LongStoryDecoder
from c2t.decoding.smooth.chat_model.phrase_schedule import PhraseScheduler
from c2t.decoding.smooth.chat_model.sentence_search import search_sentence
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages.text import QUOTE, capitalize_first_word

_MAX_TITLE_TOKENS = 20


def decode_with_chat_model(state: GenerationState) -> DecodingGenerator[None]:
    """Generate the rest of the story from `state.sequence`."""
    if is_long_story(state.config):
        yield from LongStoryDecoder(state).decode()
    else:
        yield from _decode_with_control_tags(state)
    state.sequence = SentenceEndTarget(state).force_insertion(state.sequence)
    if state.config.storyline.titled:
        yield from _generate_title(state)


def _decode_with_control_tags(state: GenerationState) -> DecodingGenerator[None]:
    scheduler = PhraseScheduler(state)
    while spec := scheduler.schedule_sentence():
        previous_text, pending_phrases = state.sequence.text, state.get_pending_phrases()
        if sentence := (yield from search_sentence(state, pending_phrases, spec)):
            text = sentence.sequence.text
            if spec.starts_paragraph:
                text = previous_text + PARAGRAPH_BREAK + text[len(previous_text) :].lstrip()
            state.sequence = replace(sentence.sequence, text=text)
        else:
            yield from generate_fallback_sentence(state, pending_phrases)
        is_stalled = state.sequence.text == previous_text
        if not state.get_pending_phrases() and (spec.is_final or is_stalled):
            break


def _generate_title(state: GenerationState) -> DecodingGenerator[None]:
    """Set `state.title`. The response is prefilled with a quote mark, so it is only the title."""
    story, vocabulary = state.sequence, state.config.vocabulary
    templates, chat_template = state.config.language.prompt_templates, vocabulary.chat_template
    assert chat_template
    opening_quote = templates.quote_template[0]
    token_ids = (
        *story.token_ids,
        *chat_template.encode_user_turn(templates.title_instruction),
        *vocabulary.encode(opening_quote),
    )
    prefix = TokenSequence(
        token_ids,
        opening_quote,
        requires_word_boundary=False,
        pinned_prefix_length=story.pinned_prefix_length,
    )
    sampler = BeamSampler(state, [prefix], None, BeamConfig(beam_width=1))
    for _ in range(_MAX_TITLE_TOKENS):
        sampler.step((yield sampler.build_model_calls()))
        if not sampler.beams:
            return
        title, *after_closing_quote = QUOTE.split(sampler.beams[0].sequence.text[1:])
        if after_closing_quote:
            if not state.output_filter.is_text_blocked(title):
                state.title = capitalize_first_word(title.strip(" .,") or " ").strip()
            return
