"""`c2t discourse train`: one subcommand per pretrained model."""

import time
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Train a discourse model from treebank folders.", no_args_is_help=True)

Treebanks = Annotated[
    list[Path],
    typer.Argument(
        exists=True, file_okay=False, help="Folders with rs3 files under train, dev and test."
    ),
]
Genres = Annotated[
    str, typer.Option(help="Use only files named for these genres, such as news,bio.")
]
Cache = Annotated[
    Path | None, typer.Option(file_okay=False, help="Keep the encoder's vectors in this folder.")
]
Out = Annotated[Path, typer.Option(dir_okay=False, help="The safetensors file to write.")]
Epochs = Annotated[int, typer.Option(min=1, help="Passes over the data; dev picks the best.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31)]


def parse_genres(genres: str) -> list[str]:
    return genres.replace(",", " ").split()


@app.command("parser")
def run_parser_training(
    treebanks: Treebanks,
    out: Out,
    genres: Genres = "",
    epochs: Epochs = 5,
    encoder: Annotated[str, typer.Option(help="The frozen model.")] = "FacebookAI/xlm-roberta-base",
    cache: Cache = None,
    seed: Seed = 0,
) -> None:
    """Train the RST parser's heads. `c2t discourse score` then tests them."""
    import torch

    from c2t.discourse.parsing.encoder import Encoder
    from c2t.discourse.training import parser_training
    from c2t.discourse.trees import treebank

    trees, dev_trees = (
        treebank.load_trees(treebanks, "train", parse_genres(genres)),
        treebank.load_trees(treebanks, "dev"),
    )
    frozen_encoder = Encoder(encoder, cache)
    torch.manual_seed(seed)
    parser_training.train_parser(frozen_encoder, trees, dev_trees, epochs).save(out)
    _print_summary(out)


@app.command("planner")
def run_planner_training(
    treebanks: Treebanks, out: Out, genres: Genres = "", epochs: Epochs = 8, seed: Seed = 0
) -> None:
    """Train the structure planner, and test it beside its baselines."""
    import torch

    from c2t.discourse.training.planner_training import (
        NGramModel,
        build_examples,
        compute_nll,
        remove_context,
        train_planner,
    )
    from c2t.discourse.trees import treebank

    train_examples = build_examples(treebank.load_trees(treebanks, "train", parse_genres(genres)))
    dev_examples, test_examples = (
        build_examples(treebank.load_trees(treebanks, "dev")),
        build_examples(treebank.load_trees(treebanks, "test")),
    )
    torch.manual_seed(seed)
    planner = train_planner(train_examples, dev_examples, epochs)
    planner.save(out)
    context_free_planner = train_planner(
        remove_context(train_examples), remove_context(dev_examples), epochs
    )
    ngram = NGramModel.from_grid_search(train_examples, dev_examples)
    with torch.no_grad():
        print(f"Nats a relation on {len(test_examples)} test plans; lower is better")
        print(f"planner: {compute_nll(planner, test_examples):.3f}")
        print(f"no context: {compute_nll(context_free_planner, remove_context(test_examples)):.3f}")
        print(f"{ngram.order}-gram: {ngram.compute_nll(test_examples):.3f}")
    _print_summary(out)


@app.command("adapter")
def run_adapter_training(
    treebanks: Treebanks,
    out: Out,
    genres: Genres = "",
    leaves: Annotated[int, typer.Option(min=1, help="How many leaves to learn from.")] = 8000,
    lm: Annotated[str, typer.Option(help="A model with GPT-2's tokens.")] = "openai-community/gpt2",
    seed: Seed = 0,
) -> None:
    """Train the leaf filler's adapter on English treebanks."""
    import torch

    from c2t.discourse.planning.adapter import load_gpt2
    from c2t.discourse.training import adapter_training
    from c2t.discourse.trees import treebank
    from c2t.discourse.trees.lexicon import detect_tree_language

    trees = treebank.load_trees(treebanks, "train", parse_genres(genres))
    test_trees = treebank.load_trees(treebanks, "test")
    model, tokenizer = load_gpt2(lm)
    test_examples = adapter_training.build_examples(tokenizer, test_trees, min(leaves, 60))
    torch.manual_seed(seed)
    adapter = adapter_training.initialize_adapter(model, tokenizer, detect_tree_language(trees[0]))
    initial_nll = adapter_training.compute_nll(adapter, model, test_examples)
    adapter_training.train_adapter(
        adapter, model, adapter_training.build_examples(tokenizer, trees, leaves)
    )
    adapter.save(out, lm)
    final_nll = adapter_training.compute_nll(adapter, model, test_examples)
    print(
        f"Nats a token on {len(test_examples)} test leaves: "
        f"{initial_nll:.3f} before, {final_nll:.3f} after"
    )
    _print_summary(out)


def _print_summary(output_path: Path) -> None:
    print(f"Wrote {output_path} after {time.process_time() / 60:.1f} core-minutes.")
