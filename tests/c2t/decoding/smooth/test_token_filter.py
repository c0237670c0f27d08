from random import Random

import pytest

from c2t import Options, Storyline, languages
from c2t.decoding.config import DecodingConfig
from c2t.decoding.smooth.token_filter import TokenFilter
from c2t.decoding.state import GenerationState


@pytest.mark.parametrize(
    ("text", "token_text", "expected"),
    [
        ("It was very,", " very", False),
        ("It was very", " very", False),
        ("He was angry and", " angry", False),
        ("No sign of a fight or a", " fight", False),
        ("She took a lamp and a hat and a scarf", " and", False),
        ("There was a man, a woman, a dog,", " a", False),
        ("She took a lamp and a hat", " and", True),
        ("It was every", " very", True),
        ("It was very cold and", " very", True),
        ("The score was 100,", " 100", True),
    ],
)
def test_token_filter_rejects_duplicate_words_and_long_enumerations(
    gpt2_writer, text, token_text, expected
):
    vocabulary = gpt2_writer.load("en").vocabulary
    config = DecodingConfig(Storyline(text), Options(), languages.get_language("en"), vocabulary)
    state = GenerationState(config, Random(0))
    [token_id] = vocabulary.encode_continuation(token_text)
    assert TokenFilter(state, state.prompt, None).is_allowed(state.prompt, token_id) == expected
