"""Tests that `Writer` leaves the global state of the host process unchanged."""

import logging
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import pytest
import torch
from huggingface_hub import constants

from c2t import Refusal, SettingsError, Writer
from c2t.settings import Settings
from tests.c2t.models.fake_hub import serve_fake_hub


def get_process_state():
    client = huggingface_hub.get_session()
    with ThreadPoolExecutor() as executor:  # A new thread gets the process-wide thread count.
        thread_count = executor.submit(torch.get_num_threads).result()
    return {
        "environment": dict(os.environ),
        "log_level": logging.getLogger("transformers").level,
        "hub_client": (client, list(client.event_hooks["request"])),
        "hub_constants": (constants.ENDPOINT, constants.HF_HUB_CACHE, constants.HF_HUB_DISABLE_XET),
        "thread_count": thread_count,
    }


@pytest.fixture
def custom_thread_count():
    original_count = torch.get_num_threads()
    torch.set_num_threads(original_count + 1)
    yield
    torch.set_num_threads(original_count)


def test_writer_downloads_from_mirror_without_changing_its_process(
    tiny_model_env, tmp_path, monkeypatch, caplog, custom_thread_count
):
    for name in [name for name in os.environ if name.startswith(("HF_", "ORT_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.WARNING, "transformers")
    files = {file.name: file.read_bytes() for file in Path(tiny_model_env["C2T_EN_LM"]).iterdir()}
    with serve_fake_hub(files) as hub:
        Path(".env").write_text(
            f"HF_ENDPOINT=http://localhost:{hub.server_port}\nHF_HOME={tmp_path}"
        )
        initial_state = get_process_state()
        models = {"en_lm": "our/model", "en_mlm": tiny_model_env["C2T_EN_MLM"]}
        with Writer(**models, device="cpu", precision="int8", data_dir=tmp_path) as writer:
            assert writer.write("It rained. | cat", max_tokens=10, method="plain").tokens
    assert (tmp_path / "hub" / "models--our--model").is_dir()
    assert get_process_state() == initial_state


@pytest.mark.parametrize(
    ("keywords", "expected_message"),
    [({"devise": "cuda"}, "'devise'.*Did you mean device"), ({"xyz": None}, "'xyz'.*device")],
)
def test_writer_rejects_unknown_keyword(keywords, expected_message):
    with pytest.raises(SettingsError, match=expected_message):
        Writer(**keywords)


def test_writer_applies_keywords_to_settings_object():
    settings = Settings(llm_base_url="http://127.0.0.1:1", llm_model="model", llm_concurrency=2)
    with pytest.raises(SettingsError, match="devise"):
        Writer(settings, devise="cuda")
    with Writer(settings, llm_concurrency=3) as writer:
        assert (writer.batch, writer.settings.llm_model) == (3, "model")


def test_refusal_round_trips_through_pickle():
    refusal = Refusal("too-many-phrases", count=30, limit=20)
    refusal.add_note("line 3")
    restored = pickle.loads(pickle.dumps(refusal))
    assert type(restored) is Refusal
    assert (str(restored), vars(restored)) == (str(refusal), vars(refusal))
