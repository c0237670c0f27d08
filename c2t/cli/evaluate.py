"""The `c2t eval` command."""

import json
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from c2t.cli import common
from c2t.cli.common import build_option_flag
from c2t.errors import C2TError, Refusal
from c2t.options import OPTIONS, Options
from c2t.parsing.storyline import Storyline, parse_storyline
from c2t.story import Story

if TYPE_CHECKING:
    from c2t.evaluation.quality import QualityMetrics

_SAMPLE_STORY_COUNT = 5
_PROMPTED = "prompted"
_CHAT_MODEL_METHODS, _BASE_MODEL_METHODS = "prompted,smooth", "plain,masked,classic,smooth"


def evaluate_quality(
    file: Annotated[
        str | None, typer.Argument(help="One request a line. By default, the built-in storylines.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="By default, the file's or your first.")
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(
            help=f"The rows. By default {_CHAT_MODEL_METHODS} for a chat model, "
            f"else {_BASE_MODEL_METHODS}."
        ),
    ] = None,
    lambda0: Annotated[
        list[str] | None,
        typer.Option(
            help="Repeat it for several. By default 0.3, and for a base model 0.1 and 0.5 too."
        ),
    ] = None,
    top_k: Annotated[str | None, build_option_flag("top_k")] = None,
    max_tokens: Annotated[str | None, build_option_flag("max_tokens")] = None,
    style: Annotated[str | None, build_option_flag("style")] = None,
    samples: Annotated[int, typer.Option(min=1, help="Stories for each storyline and row.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="The first story's seed.")] = 0,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME_OR_DIR", help="The model that measures perplexity.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw fluency against success to this PNG or SVG file.")
    ] = None,
    stories: Annotated[
        typer.FileTextWrite | None, typer.Option(encoding="utf-8", help="Save them as JSON lines.")
    ] = None,
    blind: Annotated[
        typer.FileTextWrite | None,
        typer.Option(
            encoding="utf-8", lazy=True, help="Shuffle the stories into this file, for a reader."
        ),
    ] = None,
    saved: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Take saved stories, and write none. Repeat it for several."
        ),
    ] = None,
    tally: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Sum up a reader's scores of the saved stories."),
    ] = None,
    as_json: common.Json = False,
    models: common.Models = None,
    lm: common.Lm = None,
    mlm: common.Mlm = None,
    device: common.Device = None,
    precision: common.Precision = None,
    batch: common.Batch = None,
) -> None:
    """Measure quality: the paper's Table 2, and files for a blind reader."""
    from rich.console import Console
    from rich.progress import Progress

    from c2t import languages
    from c2t.cli import annotation
    from c2t.evaluation import load_builtin_storylines

    if saved or tally:
        if not saved or not (blind or tally):
            raise C2TError("--tally needs --saved, and --saved needs --tally or --blind.")
        stories_by_system = annotation.load_stories(saved)
        if blind:
            annotation.write_blinded_stories(chain(*stories_by_system.values()), blind)
        if tally:
            annotation.print_annotation_summaries(stories_by_system, tally, as_json=as_json)
        return

    settings = common.load_settings(
        lm, mlm, models=models, languages=language, device=device, precision=precision, batch=batch
    )
    if plot and (plot.suffix not in (".png", ".svg") or not plot.parent.is_dir()):
        raise C2TError(f"Cannot draw to {plot}: name a .png or .svg file in a folder that exists.")
    base_options = Options(
        **common.parse_option_flags(top_k=top_k, max_tokens=max_tokens, style=style)
    )
    method_names = [_parse_method(name) for name in methods.split(",")] if methods else []
    lambda0_values = [float(OPTIONS["lambda0"].parse(text)) for text in lambda0 or ()]
    code: str = settings.languages[0]
    storylines = (_load_storylines(file) if file else load_builtin_storylines(code)) * samples
    if not language:
        code = languages.detect_language(" ".join(map(str, storylines)), code)

    from c2t.evaluation.perplexity import PerplexityScorer
    from c2t.evaluation.prompted import decode_prompted
    from c2t.evaluation.quality import compute_quality_metrics
    from c2t.languages.default_models import DEFAULT_MODELS
    from c2t.writer import Writer

    writer = Writer(settings.copy_without_remote_model())
    vocabulary = writer.load(code).vocabulary
    if _PROMPTED in method_names and not vocabulary.chat_template:
        raise C2TError(
            f"{settings.get_model_names(code)[0]} has no chat template, so it cannot be prompted."
        )
    configurations = _build_configurations(
        base_options, method_names, lambda0_values, is_chat_model=bool(vocabulary.chat_template)
    )
    scorer = PerplexityScorer(judge or DEFAULT_MODELS[code].judge, writer.device)
    rows: list[QualityMetrics] = []
    row_stories: list[Story] = []
    all_stories: list[Story] = []
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        progress_task = progress.add_task("Writing", total=len(configurations) * len(storylines))
        for name, options in configurations:
            method = decode_prompted if name == _PROMPTED else None
            handles = [
                writer.submit(storyline, options, language=code, seed=seed + offset, method=method)
                for offset, storyline in enumerate(storylines)
            ]
            row_stories = []
            for handle in handles:
                row_stories.append(handle.result())
                progress.advance(progress_task)
            row = compute_quality_metrics(
                row_stories, options, scorer, vocabulary, languages.get_language(code), name
            )
            rows.append(row)
            all_stories += row_stories
            if as_json:
                typer.echo(json.dumps(asdict(row)))
            if stories:
                annotation.save_stories(row_stories, row.method, row.lambda0, stories)
    if blind:
        annotation.write_blinded_stories(all_stories, blind)
    if not as_json:
        _print_table(rows)
    console = Console(stderr=as_json, soft_wrap=True)
    for story in row_stories[:_SAMPLE_STORY_COUNT]:
        console.print(common.highlight_phrases(story), end="\n\n")
    if plot:
        from c2t.evaluation.plot import plot_tradeoff

        plot_tradeoff(rows, plot)


def _parse_method(raw_text: str) -> str:
    return (
        _PROMPTED
        if raw_text.strip().lower() == _PROMPTED
        else str(OPTIONS["method"].parse(raw_text))
    )


def _build_configurations(
    base_options: Options,
    method_names: list[str],
    lambda0_values: list[float],
    *,
    is_chat_model: bool,
) -> list[tuple[str, Options]]:
    lambda0_values = lambda0_values or (
        [base_options.lambda0] if is_chat_model else [0.1, 0.3, 0.5]
    )
    return [
        (
            name,
            replace(base_options, method="smooth" if name == _PROMPTED else name, lambda0=lambda0),
        )
        for name in method_names
        or (_CHAT_MODEL_METHODS if is_chat_model else _BASE_MODEL_METHODS).split(",")
        for lambda0 in (lambda0_values if name in ("classic", "smooth") else lambda0_values[:1])
    ]


def _load_storylines(file: str) -> list[Storyline]:
    storylines = []
    for line_number, line in common.read_numbered_lines(file):
        try:
            storylines.append(parse_storyline(line))
        except Refusal as refusal:
            raise C2TError(f"{file}, line {line_number}: {refusal}") from None
    if not storylines:
        raise C2TError(f"{file} holds no requests. Write one a line: prompt | phrase; phrase")
    return storylines


def _print_table(rows: list["QualityMetrics"]) -> None:
    def format_optional(value: float | None, format_spec: str) -> str:
        return "–" if value is None else format(value, format_spec)

    columns = {
        "method": [row.method for row in rows],
        "λ0": [format_optional(row.lambda0, "g") for row in rows],
        "PPL": [f"{row.ppl:.1f} ± {row.ppl_std:.1f}" for row in rows],
        "Rep": [f"{row.rep:.1%}" for row in rows],
        "SR": [f"{row.sr:.1%}" for row in rows],
        "join": [format_optional(row.join_surprisal, ".1f") for row in rows],
        "variety": [f"{row.variety:.2f}" for row in rows],
        "forced": [f"{row.forced:.0%}" for row in rows],
        "finished": [f"{row.finished:.0%}" for row in rows],
        "tokens": [f"{row.tokens:.0f}" for row in rows],
        "words": [f"{row.words:.0f}" for row in rows],
        "stray letters": [str(row.stray_letters) for row in rows],
        "wait": [format_optional(row.wait, ".1f") for row in rows],
    }
    if any(row.after_preposition for row in rows):
        columns["wrong case"] = [f"{row.miscased} of {row.after_preposition}" for row in rows]
    common.print_table(columns)
