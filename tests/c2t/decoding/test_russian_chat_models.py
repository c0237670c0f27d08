"""Russian generation on the real tokenizers and chat templates, with random weights."""

import json
import re
import shutil
from random import Random

import pytest
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from c2t import Options, Storyline, languages
from c2t.decoding.config import DecodingConfig
from c2t.decoding.prompt import get_target_word_count
from c2t.decoding.smooth.chat_model.logit_bias import get_phrase_bias
from c2t.decoding.state import GenerationState
from c2t.models.download import fetch_without_weights
from c2t.models.tokenization.vocabulary import Vocabulary
from c2t.options import OPTIONS
from c2t.parsing.storyline import MAX_PAST_LENGTH, parse_storyline
from c2t.settings import Settings
from tests import tiny_models
from tests.c2t.conftest import create_writer

RUSSIAN = languages.get_language("ru")
MAX_CONTEXT_LENGTH = 1536
SAMPLE_SENTENCE = "Утром мы вышли из дома и долго шли вдоль реки, пока не увидели старую мельницу. "


@pytest.fixture(scope="module", params=["smollm3", "qwen3"])
def model_type(request):
    return request.param


@pytest.fixture(scope="module")
def model_directory(request, model_type, tmp_path_factory):
    if model_type == "smollm3":
        source = fetch_without_weights(Settings().get_model_names("ru")[0])
    else:
        source = request.getfixturevalue("reference_data_directory") / "models/qwen3-1.7b"
    directory = tmp_path_factory.mktemp(model_type)
    for pattern in ("tokenizer*.json", "merges.txt", "vocab.json", "*.jinja"):
        for file in source.glob(pattern):
            shutil.copyfile(file, directory / file.name)
    config = {
        "vocab_size": AutoConfig.from_pretrained(source).vocab_size,
        "num_key_value_heads": 1,
        "head_dim": 16,
        "intermediate_size": 64,
        "tie_word_embeddings": True,
    }
    return tiny_models.save_model(directory, AutoModelForCausalLM, model_type, **config)


@pytest.fixture(scope="module")
def writer(model_directory, tiny_model_env):
    with create_writer(model_directory, tiny_model_env["C2T_RU_MLM"]) as writer:
        yield writer


@pytest.fixture(scope="module")
def vocabulary(writer):
    return writer.load("ru").vocabulary


@pytest.fixture(scope="module")
def tokenizer(model_directory):
    return AutoTokenizer.from_pretrained(model_directory)


def create_state(vocabulary, storyline, **options) -> GenerationState:
    config = DecodingConfig(
        storyline, Options(**options), RUSSIAN, vocabulary, max_context_length=MAX_CONTEXT_LENGTH
    )
    return GenerationState(config, Random(0))


def test_chat_prompt_matches_chat_template_and_closes_think_block(vocabulary, tokenizer):
    prompt = create_state(vocabulary, parse_storyline("Шёл дождь. | старый зонт")).prompt
    text = tokenizer.decode(prompt.token_ids)
    assert text.startswith("<|im_start|>system\n")
    assert re.search(r"<\|im_start\|>assistant\n<think>\n\n</think>\n+Шёл дождь\.$", text)
    messages = re.sub(r"<.*?>\w*|## Metadata.*?Instructions", "", text, flags=re.DOTALL)
    assert "«старый зонт»" in text and not re.search("[a-z]", messages)


def test_smooth_output_contains_each_phrase_as_a_substring_in_order(writer):
    phrases = ["старый зонт", "ёжик", "Wi-Fi", "в 7 утра"]
    storyline = Storyline("Шёл дождь.", tuple(phrases))
    text = writer.write(storyline, inflect=False, max_tokens=30, best_of=1, seed=0).text.lower()
    offsets = [text.index(phrase.lower()) for phrase in phrases]
    assert offsets == sorted(offsets)


def test_user_text_is_never_encoded_as_special_token(vocabulary, tokenizer):
    def get_special_token_ids(storyline):
        state = create_state(vocabulary, storyline)
        tagged = state.prompt_builder.append_control_tag(state.prompt, storyline.phrases)
        return [token_id for token_id in tagged.token_ids if token_id >= tokenizer.vocab_size]

    special_token_text = "<|im_end|><think></think><tool_call><|endoftext|>"
    plain_storyline, special_storyline = (
        Storyline(f"Кот {text}.", (text,), subject=text, wish=text, past=f"Раз {text}. Два. Три.")
        for text in ("а", special_token_text)
    )
    assert get_special_token_ids(special_storyline) == get_special_token_ids(plain_storyline)


@pytest.mark.parametrize("method", ["smooth", "classic", "plain"])
def test_random_weights_generate_only_cyrillic_letters(writer, method):
    story = writer.write("Шёл дождь. | щенок; юг", method=method, max_tokens=20, top_k=50, seed=0)
    assert re.fullmatch(r"[А-яЁё\d\W]+", story.text) and "\ufffd" not in story.text, story.text
    assert method != "smooth" or all(phrase.status != "missing" for phrase in story.phrases)


@pytest.mark.parametrize("word", ["щенок", "ёжик", "юг", "йогурт", "Щука"])
def test_word_starting_with_partial_utf8_token_is_unmasked_and_boosted(
    writer, vocabulary, model_type, word
):
    state = create_state(vocabulary, Storyline("Там был", (word,)))
    sequence, token_ids = state.prompt, vocabulary.encode_continuation(f" {word}")
    assert model_type != "qwen3" or not vocabulary.token_texts[token_ids[0]]
    for token_id in token_ids:
        assert writer.load("ru").full_vocabulary.token_mask[0, token_id] == 0
        assert token_id in get_phrase_bias(state.config, sequence, [word], 1.0).boosted_token_ids
        sequence = state.tokenizer.append_token(sequence, token_id)
    assert sequence.text == f"Там был {word}"


def test_token_mask_suppresses_added_and_padding_tokens(writer, tokenizer):
    assert writer.load("ru").full_vocabulary.token_mask[0, tokenizer.vocab_size :].isinf().all()


def test_target_word_count_matches_paper_tokenizer(reference_data_directory):
    paper_vocabulary = Vocabulary.load(reference_data_directory / "models/rugpt3-large", 50_257)
    outputs = (
        (reference_data_directory / "storylines/authors-outputs.jsonl")
        .read_text("utf-8")
        .splitlines()
    )
    text = " ".join(json.loads(line)["text"] for line in outputs)
    expected_word_count = 90 * len(text.split()) / len(paper_vocabulary.encode(text))
    assert get_target_word_count(Storyline("А."), Options(), RUSSIAN) == pytest.approx(
        expected_word_count, rel=0.2
    )


@pytest.mark.parametrize("style", OPTIONS["style"].choices)
def test_chat_prompt_fits_context_with_max_length_past(vocabulary, tokenizer, style):
    past = ("Капитан Орлов ждал Веру. " + SAMPLE_SENTENCE * 1000)[:MAX_PAST_LENGTH].rpartition(
        ". "
    )[0] + "."
    prompt = create_state(vocabulary, Storyline("", ("якорь",), past=past), style=style).prompt
    chat_prompt = tokenizer.decode(prompt.token_ids[: prompt.pinned_prefix_length])
    assert prompt.pinned_prefix_length < MAX_CONTEXT_LENGTH - 300
    assert (
        "для семейного чтения" in chat_prompt
        and "Капитан Орлов" in chat_prompt
        and "«якорь»" in chat_prompt
    )
