"""The `c2t` CLI. Its modules import torch only inside commands, so that `--help` is fast."""

import typer

from c2t.cli import bench, discourse, evaluate, parse, write
from c2t.cli.common import ErrorHandlingGroup

app = typer.Typer(
    cls=ErrorHandlingGroup,
    help="Write stories that pass through the phrases you give.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("write")(write.write_stories)
app.command("parse")(parse.show_parsed_request)
app.command("eval")(evaluate.evaluate_quality)
app.command("bench")(bench.bench)
app.add_typer(discourse.app, name="discourse")
