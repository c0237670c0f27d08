from random import Random

import pytest
import torch

from c2t import Options, languages
from c2t.decoding.config import DecodingConfig
from c2t.decoding.model_calls import NextTokenCall
from c2t.decoding.state import GenerationState
from c2t.engine.engine import Engine, step_engines
from c2t.engine.handle import GenerationHandle
from c2t.engine.scheduler import Scheduler
from c2t.local_backend import METHODS
from c2t.models.devices.memory_manager import DeviceMemoryManager
from c2t.parsing.storyline import parse_storyline
from tests.c2t.conftest import create_writer

REQUEST = parse_storyline("Кот вышел во двор. | старый забор; первый снег")


class SingleEngine(Engine):
    def __init__(self, pair):
        super().__init__(pair, DeviceMemoryManager(pair.device), 8, scheduler := Scheduler())
        self.run_round = lambda: step_engines([self], scheduler)


@pytest.fixture
def engine(tiny_writer):
    return SingleEngine(tiny_writer.load("ru"))


def submit_request(engine, seed=0, generator=None, **options):
    options = Options(**{"max_tokens": 30} | options)
    state = GenerationState(
        DecodingConfig(REQUEST, options, languages.get_language("ru"), engine.pair.vocabulary),
        Random(seed),
    )
    handle = GenerationHandle(state, seed)
    engine.add_request(handle, generator or METHODS[options.method](state))
    return handle


def run_until_idle(engine):
    while engine.has_unfinished_requests:
        engine.run_round()


def test_batched_output_matches_unbatched_output(engine):
    unbatched = []
    for seed, method in enumerate(METHODS):
        unbatched.append(submit_request(engine, seed, method=method, top_k=5 + seed))
        run_until_idle(engine)
    batched = []
    for seed, method in enumerate(METHODS):
        batched.append(submit_request(engine, seed, method=method, top_k=5 + seed))
        engine.run_round()
    run_until_idle(engine)
    assert [handle.result().text for handle in batched] == [
        handle.result().text for handle in unbatched
    ]


def test_long_request_does_not_block_short_request(engine):
    long_handle = submit_request(engine, max_tokens=600)
    engine.run_round()
    short_handle = submit_request(engine, method="classic", max_tokens=10)
    while not short_handle.wait(0):
        engine.run_round()
    assert not long_handle.wait(0)
    long_handle.stop()
    run_until_idle(engine)


@pytest.mark.parametrize("method", ["classic", "smooth"])
def test_streamed_text_is_prefix_of_final_text(engine, method):
    handle = submit_request(engine, method=method, max_tokens=60)
    streamed_texts = set()
    while engine.has_unfinished_requests:
        engine.run_round()
        streamed_texts.add(handle.text)
    assert len(streamed_texts) > 3
    assert all(handle.result().text.startswith(text) for text in streamed_texts)


def test_stop_returns_partial_text_and_does_not_affect_other_requests(engine):
    stopped, other = submit_request(engine, method="plain"), submit_request(engine, method="plain")
    for _ in range(15):
        engine.run_round()
    stopped.stop()
    run_until_idle(engine)
    assert 0 < stopped.result().tokens <= 15
    assert other.result().text.startswith(stopped.result().text) and other.result().tokens == 30


def test_request_error_does_not_affect_other_requests(engine, caplog):
    def raise_key_error():
        yield [NextTokenCall([5], 1)]
        raise KeyError("in the method")

    def request_invalid_token():
        yield [NextTokenCall([10**9], 1)]

    valid_handle = submit_request(engine, method="plain")
    failing_handles = {
        KeyError: submit_request(engine, generator=raise_key_error()),
        IndexError: submit_request(engine, generator=request_invalid_token()),
    }
    run_until_idle(engine)
    assert valid_handle.result().tokens == 30
    assert "A step of 3 requests failed" in caplog.text and "IndexError" in caplog.text
    for error_type, handle in failing_handles.items():
        with pytest.raises(error_type):
            handle.result()


def test_out_of_memory_reduces_batch_size_and_preserves_output(engine, monkeypatch):
    expected = [submit_request(engine, seed, method="classic") for seed in range(6)]
    run_until_idle(engine)
    original_forward = engine.pair.causal_lm.forward

    def forward_with_memory_limit(batch, head):
        result = original_forward(batch, head)
        if len(batch) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return result

    monkeypatch.setattr(engine.pair.causal_lm, "forward", forward_with_memory_limit)
    handles = [submit_request(engine, seed, method="classic") for seed in range(6)]
    run_until_idle(engine)
    assert [handle.result().text for handle in handles] == [
        handle.result().text for handle in expected
    ]


def test_nan_fails_only_faulty_request(tiny_model_env):
    pair = create_writer(tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"]).load("ru")
    engine, shared_prefix, results = SingleEngine(pair), tuple(range(100, 140)), []

    def request_next_tokens(*token_ids):
        for end in range(len(token_ids)):
            results.append((yield [NextTokenCall(shared_prefix + token_ids[: end + 1], 3)]))

    submit_request(engine, generator=request_next_tokens(6, 7))
    run_until_idle(engine)
    pair.causal_lm.reset_cache()
    pair.causal_lm._model.get_input_embeddings().register_forward_hook(
        lambda _, token_ids, embeddings: embeddings.masked_fill(
            token_ids[0][..., None] == 5, torch.inf
        )
    )
    # This request is submitted first, so that it prefills the shared prefix for both requests.
    nan_handle = submit_request(engine, generator=request_next_tokens(5))
    submit_request(engine, generator=request_next_tokens(6, 7))
    run_until_idle(engine)
    with pytest.raises(FloatingPointError, match="C2T_PRECISION"):
        nan_handle.result()
    scores = [[candidate.score for candidate in result.candidates] for [result] in results]
    assert scores[2:] == [pytest.approx(row, abs=1e-4) for row in scores[:2]]


def test_model_shared_by_languages_is_loaded_once(tiny_writer):
    assert tiny_writer.load("ru").causal_lm is tiny_writer.load("en").causal_lm
