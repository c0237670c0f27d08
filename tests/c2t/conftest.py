from random import Random
from types import SimpleNamespace

import pytest

from c2t import Writer


@pytest.fixture(autouse=True)
def _deterministic_seeds(monkeypatch):
    """Make default seeds deterministic, so that failures are reproducible."""
    monkeypatch.setattr("c2t.writer.secrets", SimpleNamespace(randbelow=Random(0).randrange))


def create_writer(lm, mlm, **settings):
    defaults = {"device": "cpu", "precision": "float32"}
    model_names = {"ru_lm": str(lm), "en_lm": str(lm), "ru_mlm": str(mlm), "en_mlm": str(mlm)}
    return Writer(**defaults | model_names | settings)


@pytest.fixture(scope="session")
def tiny_writer(tiny_model_env):
    """A `Writer` on tiny random models, whose random output stress-tests the constraints."""
    with create_writer(tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"]) as writer:
        yield writer


@pytest.fixture(scope="session")
def gpt2_writer():
    """A `Writer` on the `paper` model set (GPT-2 for English), at the default precision."""
    with Writer(device="cpu", models="paper") as writer:
        yield writer


@pytest.fixture(scope="session")
def chat_writer():
    """A `Writer` on the smallest real chat model: incoherent, but it follows a chat prompt."""
    lm = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with create_writer(lm, "FacebookAI/roberta-base", precision="int8") as writer:
        yield writer


@pytest.fixture(scope="session")
def russian_writer(reference_data_directory):
    lm_directory = reference_data_directory / "models/ru-standin"
    with create_writer(lm_directory, "FacebookAI/xlm-roberta-base", precision="int8") as writer:
        yield writer
