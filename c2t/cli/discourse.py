"""The `c2t discourse` commands."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from c2t.cli import common, discourse_train
from c2t.cli.discourse_train import Cache, Genres, Seed, Treebanks, parse_genres
from c2t.discourse.trees.tree import Tree
from c2t.errors import C2TError

app = typer.Typer(help="Parse, judge and plan discourse structure.", no_args_is_help=True)
app.add_typer(discourse_train.app, name="train")

Weights = Annotated[
    Path | None, typer.Option(dir_okay=False, help="Your own parser, in place of the shipped one.")
]


@app.command("parse")
def parse_text(
    text: Annotated[str | None, typer.Argument(help="Russian or English text.")] = None,
    source: Annotated[
        str | None,
        typer.Option("--input", metavar="FILE|-", help="A text file, or an rs3 file to show."),
    ] = None,
    as_json: common.Json = False,
    as_rs3: Annotated[bool, typer.Option("--rs3", help="Print rs3, for rstWeb.")] = False,
    picture: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Draw it to this PNG file as well.")
    ] = None,
    weights: Weights = None,
) -> None:
    """Print a text's discourse tree."""
    from c2t.discourse.trees import rs3, treebank

    if (text is None) == (source is None):
        raise C2TError("Give either a text or --input FILE.")
    if as_json and as_rs3:
        raise C2TError("Give either --json or --rs3.")
    if picture and (picture.suffix != ".png" or not picture.parent.is_dir()):
        raise C2TError(f"Cannot draw to {picture}: name a .png file in a folder that exists.")
    if source and source.lower().endswith((".rs3", ".rs4")):
        tree = treebank.read_tree(Path(source)) if picture else rs3.read_tree(Path(source))
    else:
        text = (
            "".join(f"{line}\n" for _, line in common.read_numbered_lines(source))
            if source
            else text
        )

        from c2t.discourse.parsing.parser import Parser, validate_text

        validate_text(text or "")  # validate before the encoder is downloaded or loaded
        tree = Parser.load(weights).parse(text or "")

    if picture:
        _save_images(tree, picture)
    typer.echo(tree.to_json() if as_json else rs3.dumps(tree).rstrip() if as_rs3 else str(tree))


def _save_images(tree: Tree, path: Path) -> None:
    from c2t.discourse.trees.lexicon import detect_tree_language
    from c2t.discourse.trees.rendering import render_tree

    for page_number, page in enumerate(render_tree(tree, detect_tree_language(tree)), 1):
        page_path = path.with_stem(path.stem + (f"-{page_number}" if page_number > 1 else ""))
        try:
            page_path.write_bytes(page)
        except OSError as error:
            raise C2TError(f"Cannot write {page_path}: {error.strerror}.") from None


@app.command("score")
def score_parser(
    treebanks: Treebanks, weights: Weights = None, cache: Cache = None, as_json: common.Json = False
) -> None:
    """Score the parser, and the right-branching baseline, on each treebank's test split."""
    from c2t.discourse.parsing.parser import Parser
    from c2t.discourse.training import parser_training
    from c2t.discourse.trees import treebank

    test_trees = {directory: treebank.load_trees([directory], "test") for directory in treebanks}
    parser = Parser.load(weights, cache)
    rows = []
    for directory, trees in test_trees.items():
        scores = parser_training.evaluate_parser(
            parser, parser_training.encode_documents(parser.encoder, trees)
        )
        rows.append({"name": directory.name, **scores})
        rows.append(
            {
                "name": f"{directory.name}, right-branching",
                **parser_training.evaluate_baseline(trees),
            }
        )
    _print_metrics(rows, as_json)


@app.command("twins")
def generate_reviews(
    training: Annotated[str, typer.Argument(help="JSON lines of texts to fine-tune on.")],
    real: Annotated[str, typer.Argument(help="JSON lines of texts whose openings to continue.")],
    learn: Annotated[int, typer.Option(min=1, help="How many texts to fine-tune on.")] = 320,
    count: Annotated[int, typer.Option(min=1, help="How many twins to write.")] = 640,
    lm: Annotated[str, typer.Option(help="A GPT-2 model.")] = "openai-community/gpt2",
    seed: Seed = 0,
) -> None:
    """Fine-tune GPT-2, and print a generated twin of each real text, for `judge`."""
    from c2t.discourse.experiments.corpus import parse_corpus

    training_texts, real_texts = (
        [entry.text for entry in parse_corpus(file, common.read_numbered_lines(file))]
        for file in (training, real)
    )

    import torch

    from c2t.discourse.experiments.review_generation import generate_continuations

    torch.manual_seed(seed)
    for text in generate_continuations(lm, training_texts[:learn], real_texts[:count]):
        typer.echo(json.dumps({"text": text}))


@app.command("judge")
def evaluate_generators(
    real: Annotated[str, typer.Argument(help='JSON lines with "text", and "movie" to split by.')],
    generated: Annotated[
        list[str], typer.Argument(help="A file for each generator; line N is the twin of line N.")
    ],
    weights: Weights = None,
    cache: Cache = None,
    as_json: common.Json = False,
) -> None:
    """Compare generators by RSTRecNN's accuracy against real texts: the lower, the better.

    This is not a detector of machine text.
    """
    from c2t.discourse.experiments.corpus import parse_corpus

    real_texts, *generators = (
        parse_corpus(file, common.read_numbered_lines(file)) for file in (real, *generated)
    )
    # Compare every generator against the same real texts.
    count = min(map(len, (real_texts, *generators)))

    from c2t.discourse.experiments.classifiers import TextPair, evaluate_classifiers
    from c2t.discourse.parsing.parser import Parser

    parser = Parser.load(weights, cache)
    rows = []
    for name, texts in zip(generated, generators, strict=True):
        pairs = [
            TextPair(real_text.text, generated_text.text, real_text.movie or real_text.text)
            for real_text, generated_text in zip(real_texts[:count], texts, strict=False)
        ]
        rows.append({"name": name, "pairs": count, **evaluate_classifiers(parser, pairs)})
    _print_metrics(rows, as_json)


@app.command("compare")
def compare_methods(
    treebanks: Treebanks,
    genres: Genres = "",
    count: Annotated[int, typer.Option(min=5, help="Stories for each method.")] = 40,
    stories: Annotated[
        typer.FileTextWrite | None, typer.Option(encoding="utf-8", help="Save them as JSON lines.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME_OR_DIR", help="The model that measures perplexity.")
    ] = None,
    models: common.Models = None,
    weights: Weights = None,
    cache: Cache = None,
    as_json: common.Json = False,
) -> None:
    """Measure planned against smooth, on openings from a treebank's test split."""
    from c2t.discourse.experiments import comparison
    from c2t.discourse.parsing.parser import Parser
    from c2t.discourse.trees import treebank
    from c2t.discourse.trees.lexicon import detect_tree_language
    from c2t.evaluation.perplexity import PerplexityScorer
    from c2t.languages.default_models import DEFAULT_MODELS
    from c2t.writer import Writer

    trees = treebank.load_trees(treebanks, "test", parse_genres(genres))
    language = detect_tree_language(trees[0])
    sample = comparison.sample_excerpts(trees, count, language)
    rows = []
    settings = common.load_settings(None, None, languages=language, models=models)
    with Writer(settings.copy_without_remote_model()) as writer:
        parser, perplexity_scorer = (
            Parser.load(weights, cache),
            PerplexityScorer(judge or DEFAULT_MODELS[language].judge, writer.device),
        )
        for name in comparison.get_supported_methods(writer.settings.get_model_names(language)[0]):
            metrics, generated_stories = comparison.evaluate_method(
                writer, parser, perplexity_scorer, name, sample
            )
            rows.append({"name": name, **metrics})
            if as_json:
                # each row takes minutes, so print it immediately
                _print_metrics(rows[-1:], as_json)
            for story in generated_stories if stories else ():
                print(json.dumps({"method": name, **story.to_dict()}), file=stories, flush=True)
    if not as_json:
        _print_metrics(rows, as_json)


def _print_metrics(rows: list[dict[str, Any]], as_json: bool) -> None:
    def format_value(value: object) -> str:
        return f"{value:.3f}" if isinstance(value, float) else "–" if value is None else str(value)

    if as_json:
        typer.echo("\n".join(map(json.dumps, rows)))
        return
    metric_names = list(dict.fromkeys(key for row in rows for key in row if key != "name"))
    columns = {
        row["name"]: [format_value(row.get(metric_name)) for metric_name in metric_names]
        for row in rows
    }
    common.print_table({"": metric_names, **columns})
