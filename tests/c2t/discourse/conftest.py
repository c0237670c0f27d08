import pytest

from c2t.discourse.parsing import parser as parsing
from tests.c2t.discourse.trees import write_treebank


@pytest.fixture(scope="session")
def parser():
    return parsing.load_pretrained()


@pytest.fixture(scope="session")
def treebank_directory(tmp_path_factory):
    return write_treebank(tmp_path_factory.mktemp("treebank"))
