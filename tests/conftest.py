import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests import tiny_models

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")

_REAL_MODEL_FIXTURES = {"chat_writer", "gpt2_writer", "russian_writer"}


def pytest_unconfigure():
    """Undo the in-process workers' `gc.freeze()`, or Triton's bindings report leaks at exit."""
    gc.unfreeze()


def pytest_itemcollected(item):
    """Put tests that use a real-model fixture in one xdist group, so each model loads once.

    A test uses a fixture if it requests it or has its name as a parameter value.
    """
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    names = {*item.fixturenames, *(value for value in parameters if isinstance(value, str))}
    if names & _REAL_MODEL_FIXTURES:
        item.add_marker(pytest.mark.xdist_group("models"))


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Isolate the tests from the developer's `C2T_` variables, .env file and data directory."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("C2T_")]:
            patch.delenv(name)
        patch.setenv("C2T_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def reference_data_directory(pytestconfig):
    directory = Path(pytestconfig.rootpath).parent / "shared"
    if not directory.is_dir():
        pytest.skip("requires the reference data directory ../shared")
    return directory


@pytest.fixture(scope="session")
def tiny_model_env(tmp_path_factory):
    return tiny_models.build_model_pair(tmp_path_factory.mktemp("tiny_models"))
