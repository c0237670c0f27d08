"""Runs the CUDA tests, checks logits, and times stories beside transformers' `generate`.

The models have random weights of the real sizes, so nothing is downloaded. Run it from the
repository root as `python -m scripts.check_gpu`. Exits with status 1 if a test or a check fails.
"""

import argparse
import atexit
import gc
import logging
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch
import transformers

from c2t import Options, Writer
from c2t.evaluation import load_builtin_storylines
from c2t.evaluation.benchmark import gpu_comparison, random_weights
from c2t.evaluation.benchmark.timing import Workload
from c2t.languages.default_models import DEFAULT_MODELS
from c2t.parsing.storyline import Storyline
from c2t.settings import Settings

STORY_COUNTS = (1, 8, 32)
MAX_LOGIT_ERROR = 0.02


def check_models(preset: str, language: str, methods: list[str], output_directory: Path) -> bool:
    """Print the measurements of `preset`. Return whether its logits match transformers' float32."""
    names = DEFAULT_MODELS[language].pairs[preset]
    print(f"\n{' with '.join(names)}, {language}, random weights, float16")
    lm, mlm = random_weights.save_model_pair(names, language, output_directory)
    settings = Settings.load(
        device="cuda",
        precision="float16",
        cuda_graphs=True,
        languages=language,
        data_dir=output_directory,
        **{f"{language}_lm": lm, f"{language}_mlm": mlm},
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(
        lm, dtype=torch.float16, use_kernels=False
    ).cuda()
    with Writer(settings) as writer:
        # `Writer` disables cuDNN attention, whose per-shape planning would also slow `generate`.
        baselines = {count: gpu_comparison.measure_baseline(model, count) for count in STORY_COUNTS}
        causal_lm = writer.load(language).causal_lm
        if not causal_lm.gpu_forward:
            return False
        logit_error = gpu_comparison.measure_logit_error(causal_lm, model.float())
        print(f"Largest relative logit error: {logit_error:.4f} (limit {MAX_LOGIT_ERROR})")
        del model
        gc.freeze()  # Matches the worker process.
        atexit.register(gc.unfreeze)  # Otherwise Triton's bindings report leaks at exit.
        for count, baseline in baselines.items():
            seconds = gpu_comparison.measure_step_seconds(causal_lm, count)
            print(
                f"forward pass, {count:2} stories of 4 beams: {seconds * 1000:5.1f} ms; "
                f"generate's step at {count:2} rows: {baseline.step_seconds * 1000:5.1f} ms"
            )
        for method in methods:
            storylines = load_builtin_storylines(language)
            if method == "plain":
                storylines = [Storyline(storyline.prompt) for storyline in storylines]
            workload = Workload(settings, language, storylines, 1)
            options = Options(method=method, best_of=1)
            for count, baseline in baselines.items():
                timing = gpu_comparison.measure_stories(
                    writer, replace(workload, story_count=count), options, baseline
                )
                print(
                    f"{method}, {count:2} stories of {timing.tokens_per_story:3.0f} tokens, "
                    f"{timing.step_count:4} steps: {timing.seconds:5.2f} s; "
                    f"generate: {timing.baseline_seconds:5.2f} s; "
                    f"speedup {timing.baseline_seconds / timing.seconds:.2f}"
                )
        print(f"Batch layout: {causal_lm.gpu_forward.layout_class.__name__}")
        if graphs := causal_lm.gpu_forward.graph_runner:
            print(
                f"CUDA graphs: {graphs.validated_graph_count}, in {graphs.reserved_bytes / 1e6:.0f}"
                f" MB of a budget of {graphs.budget_bytes / 1e6:.0f}"
            )
    gc.unfreeze()
    return logit_error <= MAX_LOGIT_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="*", default=["standard", "large"], choices=["standard", "large"]
    )
    parser.add_argument("--language", default="en", choices=list(DEFAULT_MODELS))
    parser.add_argument("--methods", nargs="*", default=["plain", "smooth"])
    parser.add_argument("--no-tests", action="store_true", help="skip the CUDA tests")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.exit(1, f"torch {torch.__version__} finds no CUDA device.\n")
    logging.basicConfig(level=logging.WARNING)
    transformers.logging.disable_progress_bar()
    print(
        f"{torch.cuda.get_device_name()}, torch {torch.__version__}, "
        f"transformers {transformers.__version__}",
        flush=True,
    )
    results = []
    if not arguments.no_tests:
        # The root conftest.py imports the bot's dependencies, which a GPU image may lack.
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--noconftest"]
        process = subprocess.run([*command, "tests/c2t/models/test_cuda.py"], check=False)
        results.append(process.returncode == 0)
    for preset in arguments.models:
        with tempfile.TemporaryDirectory(prefix="c2t-gpu-") as directory:
            results.append(
                check_models(preset, arguments.language, arguments.methods, Path(directory))
            )
        gc.collect()
        torch.cuda.empty_cache()
    print("All checks passed." if all(results) else "A check failed.")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
