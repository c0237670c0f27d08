"""The Collocation2Text paper's decoding method, and the two ablations in its Table 2."""

from dataclasses import replace
from functools import partial

from c2t.decoding.equations import compute_shift_strength
from c2t.decoding.model_calls import (
    DecodingGenerator,
    FirstTokenShift,
    GuidanceQuery,
    GuidanceTerm,
    NextTokenCall,
    NextTokenResult,
)
from c2t.decoding.sampling import EXTRA_CANDIDATE_COUNT, get_top_candidates, sample_token
from c2t.decoding.state import GenerationState
from c2t.decoding.token_sequence import TokenSequence
from c2t.languages import Language
from c2t.languages.text import WORD, capitalize_first_word, get_last_word, is_word_continuation


def decode_classic(
    state: GenerationState, *, use_guidance: bool = True, use_shift: bool = True
) -> DecodingGenerator[None]:
    """Decode with masked-LM guidance (equation 3) and the first-token shift (equations 4 to 7).

    `use_shift=False` is the method `masked`. With `use_guidance=False` too, it is `plain`.
    """
    options, language, tokenizer = state.config.options, state.config.language, state.tokenizer
    # Phrases are not inflected. Only placeholders are substituted.
    phrases = [
        language.restore_stress(language.get_surface_forms(phrase, inflect=False)[0], phrase)
        for phrase in state.config.storyline.phrases
    ]
    sequence = word_start = state.prompt
    previous_phrase_step = 0
    while (step := state.count_generated_tokens(sequence) + 1) <= options.max_tokens:
        index = len(state.placed_phrases)
        phrase = phrases[index] if use_guidance and index < len(phrases) else None
        guidance_terms: tuple[GuidanceTerm, ...] = ()
        shift = first_token_id = None
        if phrase:
            guidance_terms = (GuidanceTerm(GuidanceQuery(sequence.text, 1, " " + phrase)),)
            first_token_id = tokenizer.encode_phrase(phrase, sequence)[0][0]
        required_token_ids = tokenizer.get_required_next_token_ids(sequence)
        if required_token_ids:  # A phrase cannot start after a partial UTF-8 character.
            first_token_id = None
        if use_shift and first_token_id is not None:
            strength = compute_shift_strength(options.lambda0, step, previous_phrase_step)
            shift = FirstTokenShift(first_token_id, strength, options.top_k)
        [result] = yield [
            NextTokenCall(
                sequence.token_ids,
                options.top_k + EXTRA_CANDIDATE_COUNT,
                guidance_terms,
                shift,
                sequence.requires_word_boundary,
                required_token_ids,
            )
        ]
        shifted_token_id = first_token_id if use_shift else None
        token_id = _sample_next_token(state, sequence, result, shifted_token_id)
        token_text = tokenizer.get_token_text(sequence, token_id)
        has_word_ended = token_id == first_token_id or bool(
            token_text and not is_word_continuation(token_text)
        )

        if (
            phrase
            and has_word_ended
            and (word := _match_first_word(language, word_start, sequence, phrase))
        ):
            sequence = tokenizer.append_phrase(
                word_start, capitalize_first_word(phrase) if word.istitle() else phrase
            )
        elif phrase and token_id == first_token_id:
            sequence = tokenizer.append_phrase(sequence, phrase)
        else:
            if has_word_ended:
                # Commit only complete words: the phrase may still replace the current word.
                word_start = sequence
                if required_token_ids:
                    word_start = replace(sequence, token_ids=sequence.token_ids[:-1])
                state.sequence = word_start
            sequence = tokenizer.append_token(sequence, token_id)
            continue
        state.sequence = word_start = sequence
        state.placed_phrases[index] = False
        previous_phrase_step = state.count_generated_tokens(sequence)
    state.sequence = sequence


decode_masked = partial(decode_classic, use_shift=False)
decode_plain = partial(decode_classic, use_guidance=False, use_shift=False)


def _sample_next_token(
    state: GenerationState,
    sequence: TokenSequence,
    result: NextTokenResult,
    shifted_token_id: int | None,
) -> int:
    def is_allowed(token_id: int) -> bool:
        token_text = state.tokenizer.get_token_text(sequence, token_id)
        if token_id == shifted_token_id or not token_text:
            return token_id == shifted_token_id or token_text is not None
        is_double_space = token_text[:1] == " " and sequence.text.endswith(" ")
        return not (
            is_double_space or state.output_filter.is_token_blocked(sequence.text, token_text)
        )

    candidates = get_top_candidates(result, state.tokenizer.get_required_next_token_ids(sequence))
    candidate = sample_token(candidates, state.config.options.top_k, state.random, is_allowed)
    return candidate.token_id if candidate else state.config.vocabulary.encode_continuation(",")[-1]


def _match_first_word(
    language: Language, start: TokenSequence, end: TokenSequence, phrase: str
) -> str:
    """Return the word between `start` and `end` if it has the lemma of `phrase`'s first word."""
    word, first_word = end.text[len(start.text) :].strip(), WORD.match(phrase)
    if not first_word or not word or word != get_last_word(end.text):
        return ""
    return word if language.get_lemmas(word) & language.get_lemmas(first_word.group()) else ""
