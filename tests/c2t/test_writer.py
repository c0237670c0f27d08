import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest
import torch

from c2t import ModelsUnavailable, Options, Refusal, Story
from c2t.evaluation.metrics import compute_success_rate
from c2t.parsing.storyline import parse_storyline
from tests.c2t.conftest import create_writer

REQUEST = "Кот вышел. | старый забор"


def test_same_seed_reproduces_story(tiny_writer):
    story = tiny_writer.write(REQUEST, max_tokens=20)
    assert tiny_writer.write(REQUEST, max_tokens=20, seed=story.seed).text == story.text
    assert tiny_writer.write(REQUEST, max_tokens=20, seed=story.seed + 1).text != story.text
    assert Story.from_dict(story.to_dict()) == story


def test_writer_is_thread_safe(tiny_writer):
    def generate_text(seed):
        return tiny_writer.write(REQUEST, method="classic", max_tokens=10, seed=seed).text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(generate_text, range(12))) == list(map(generate_text, range(12)))


@pytest.mark.parametrize("method", ["classic", "masked", "plain"])
def test_write_accepts_prompt_longer_than_both_context_windows(tiny_writer, method):
    prompt = ("Жили-были дед и баба. " * 180).strip()
    story = tiny_writer.write(f"{prompt} | снег", method=method, max_tokens=10, seed=0)
    assert story.text.startswith(prompt) and story.tokens >= 10


def test_model_load_failure_does_not_affect_other_language(tiny_model_env):
    writer = create_writer(
        tiny_model_env["C2T_EN_LM"], tiny_model_env["C2T_EN_MLM"], ru_lm="./absent"
    )
    with pytest.raises(ModelsUnavailable, match="absent"):
        writer.write(REQUEST)
    story = writer.write("The cat. | old fence", max_tokens=10, inflect=False)
    assert story.phrases[0].status == "exact"


@pytest.mark.parametrize("method", ["classic", "smooth"])
def test_output_is_independent_of_default_dtype(tiny_writer, tiny_model_env, method):
    writer = create_writer(tiny_model_env["C2T_RU_LM"], tiny_model_env["C2T_RU_MLM"])
    writer.load("ru")
    options = {"method": method, "max_tokens": 20, "seed": 0}
    torch.set_default_dtype(torch.bfloat16)  # transformers sets this process-wide during a load.
    try:
        story = writer.write(REQUEST, **options)
    finally:
        torch.set_default_dtype(torch.float32)
    assert story.text == tiny_writer.write(REQUEST, **options).text


EXIT_DURING_GENERATION_SCRIPT = """
import atexit, threading

@atexit.register  # Registered first, so it runs last.
def print_exit_state():
    print(handle.wait(0), "c2t-engine" in [thread.name for thread in threading.enumerate()])

from c2t import Writer
from c2t.decoding.model_calls import NextTokenCall
from c2t.parsing.storyline import parse_storyline

def decode_forever(state):
    while True:
        yield [NextTokenCall([5], 1)]
        started.set()

def submit_forever():
    while True:
        writer.submit(storyline, method=decode_forever).wait()

writer, storyline, started = Writer(), parse_storyline("The cat. | old fence"), threading.Event()
handle = writer.submit(storyline, method=decode_forever)
threading.Thread(target=submit_forever, daemon=True).start()
started.wait()
"""


def test_interpreter_exits_cleanly_during_generation(tiny_model_env):
    command, env = (
        [sys.executable, "-c", EXIT_DURING_GENERATION_SCRIPT],
        os.environ | tiny_model_env,
    )
    process = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert "terminate called" not in process.stderr
    assert (process.returncode, process.stdout) == (0, "True False\n")


def test_disabled_language_raises_refusal(tiny_model_env):
    writer = create_writer(
        tiny_model_env["C2T_EN_LM"], tiny_model_env["C2T_EN_MLM"], languages="en"
    )
    with pytest.raises(Refusal, match="C2T_LANGUAGES"):
        writer.write(REQUEST)


def test_importing_cli_does_not_import_torch():
    code = "import sys, c2t.cli; print(sorted({'torch', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("code", "fixture_name"), [("en", "gpt2_writer"), ("ru", "russian_writer")]
)
def test_classic_reaches_success_rate_on_table_1(
    request, reference_data_directory, code, fixture_name
):
    writer = request.getfixturevalue(fixture_name)
    lines = (
        (reference_data_directory / f"storylines/table1.{code}.txt").read_text("utf-8").splitlines()
    )
    options = Options(method="classic", lambda0=0.5)
    handles = [
        writer.submit(parse_storyline(line), options, seed=seed) for seed, line in enumerate(lines)
    ]
    assert fmean(compute_success_rate(handle.result()) for handle in handles) >= 0.96
