import pytest
from typer.testing import CliRunner

from c2t.cli import app


@pytest.fixture
def c2t(tiny_model_env):
    def invoke_cli(*arguments, stdin=None):
        argv = list(map(str, arguments))
        return CliRunner().invoke(
            app, argv, input=stdin, env=tiny_model_env, catch_exceptions=False
        )

    return invoke_cli
