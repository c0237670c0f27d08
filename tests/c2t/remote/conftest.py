import pytest

from c2t import Writer
from tests.support.fake_llm_server import FakeLLMServer


@pytest.fixture
def server():
    with FakeLLMServer() as server:
        yield server


@pytest.fixture
def create_writer(server, tiny_writer, monkeypatch):
    """Factory for a `Writer` on `server`, whose local backend is that of `tiny_writer`."""
    monkeypatch.setattr("c2t.remote.client.RETRY_DELAY_SECONDS", 0)

    def create_remote_writer(**settings):
        writer = Writer(**{"llm_base_url": server.url, "llm_model": "large"} | settings)
        writer._local_backend = tiny_writer._local_backend
        return writer

    return create_remote_writer


@pytest.fixture
def writer(create_writer):
    with create_writer() as writer:
        yield writer
