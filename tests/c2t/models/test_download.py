"""Tests model downloads against a fake Hub on loopback."""

import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock, patch

import huggingface_hub
import pytest
import transformers
from filelock import FileLock
from huggingface_hub.utils import are_progress_bars_disabled

from c2t import ModelsUnavailable
from c2t.models import hub as hub_module
from c2t.models.download import fetch_models, fetch_without_weights, guard_model_load
from tests.c2t.models.fake_hub import COMMIT, serve_fake_hub

REQUIRED_FILES = {
    "chat_template.jinja": b"{{ messages }}",
    "config.json": b'{"torch_dtype": "bfloat16"}',
    "merges.txt": b"a b",
    "model-00001-of-00002.safetensors": b"first",
    "model-00002-of-00002.safetensors": b"second",
    "model.safetensors.index.json": b"{}",
    "vocab.json": b"{}",
}
EXTRA_FILES = {"pytorch_model.bin": b"again", "tf_model.h5": b"again", "onnx/config.json": b"{}"}


@pytest.fixture
def isolated_hub(tmp_path, monkeypatch):
    """A fake Hub whose endpoint and cache directory are configured only in a .env file."""
    clean_environ = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("HF_") and not name.lower().endswith("_proxy")
    }
    monkeypatch.chdir(tmp_path)
    with (
        serve_fake_hub(REQUIRED_FILES | EXTRA_FILES) as hub,
        patch.dict(os.environ, clean_environ, clear=True),
    ):
        append_to_dotenv(HF_ENDPOINT=f"http://{hub.address}", HF_HOME=tmp_path / "home")
        yield hub


@pytest.fixture
def hub(isolated_hub, monkeypatch):
    """Runs the Hub client in this process, which is faster but ignores its variables in .env."""

    def download_snapshot(name, **options):
        options |= {"cache_dir": hub_module.get_cache_directory(), "token": False}
        endpoint = f"http://{isolated_hub.address}"
        return Path(huggingface_hub.snapshot_download(name, endpoint=endpoint, **options))

    monkeypatch.setattr(hub_module, "_download_snapshot", download_snapshot)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 10)
    huggingface_hub.close_session()
    yield isolated_hub
    huggingface_hub.close_session()


def append_to_dotenv(**variables):
    with Path(".env").open("a", encoding="utf-8-sig") as file:
        file.writelines(f"{name} = {value}\r\n" for name, value in variables.items())


def fetch_file_contents():
    (directory,) = fetch_models(["our/model"])
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def test_fetch_downloads_only_required_files_once(isolated_hub, tmp_path):
    hub = isolated_hub
    append_to_dotenv(HF_TOKEN="secret", ALL_PROXY=f"socks5://{hub.address}")
    os.environ["HF_ENDPOINT"] = ""  # Docker Compose passes a blank variable as "".
    assert fetch_file_contents() == REQUIRED_FILES
    assert (hub.token, hub.was_proxied) == ("Bearer secret", True)
    hub.requested_paths.clear()
    assert fetch_models(["our/model"])[0].is_relative_to(tmp_path / "home")
    assert hub.requested_paths == []


def test_fetch_falls_back_to_bin_weights(hub):
    hub.files = {"config.json": b"{}", "vocab.txt": b"a"} | EXTRA_FILES
    assert sorted(fetch_file_contents()) == ["config.json", "pytorch_model.bin", "vocab.txt"]


def test_missing_file_is_downloaded_again(hub):
    (directory,) = fetch_models(["our/model"])
    for name in REQUIRED_FILES:
        (directory / name).resolve().unlink()
        assert fetch_file_contents() == REQUIRED_FILES


@pytest.mark.parametrize("missing_file", [None, *list(REQUIRED_FILES)[1:]])
def test_cache_without_file_listing_is_validated_by_file_names(hub, tmp_path, missing_file):
    repo_directory = tmp_path / "home" / "hub" / "models--our--model"
    for directory in (repo_directory / "snapshots" / COMMIT, repo_directory / "refs"):
        directory.mkdir(parents=True)
    (repo_directory / "refs" / "main").write_text(COMMIT)
    for name in REQUIRED_FILES.keys() - {missing_file}:
        (repo_directory / "snapshots" / COMMIT / name).write_bytes(REQUIRED_FILES[name])
    assert fetch_file_contents() == REQUIRED_FILES
    assert bool(hub.requested_paths) == bool(missing_file)


def test_truncated_file_is_downloaded_again(hub):
    (fetch_models(["our/model"])[0] / "merges.txt").write_bytes(b"")
    assert fetch_file_contents() == REQUIRED_FILES


def test_fetch_deletes_abandoned_partial_files_and_retains_active_ones(hub):
    repo_directory = fetch_models(["our/model"])[0].parents[1]
    for blob in ("stopped", "running"):
        (repo_directory / "blobs" / f"{blob}.0123abcd.incomplete").write_bytes(b"half")
    with FileLock(repo_directory.parent / ".locks" / repo_directory.name / "running.lock"):
        fetch_models(["our/model"])
    assert [file.name[:7] for file in repo_directory.rglob("*.incomplete")] == ["running"]


@pytest.mark.parametrize(
    ("dtype", "disk_gb", "memory_gb"), [("bfloat16", 6.6, 3.6), ("float32", 5.3, 2.3)]
)
def test_disk_and_memory_requirements_are_logged_before_download(
    hub, caplog, monkeypatch, dtype, disk_gb, memory_gb
):
    hub.files["config.json"] = f'{{"dtype": "{dtype}"}}'.encode()
    hub.size_overrides = {name: 2 * 10**9 for name in REQUIRED_FILES if "-of-" in name}
    monkeypatch.setattr(shutil, "disk_usage", lambda _: Mock(free=3 * 10**9))
    caplog.set_level(logging.INFO, "c2t")
    with pytest.raises(ModelsUnavailable, match=r"4\.0 GB of disk.*3\.0 GB free.*HF_HOME"):
        fetch_models(["our/model"])
    assert f"{disk_gb} GB of disk and about {memory_gb} GB of memory" in caplog.text
    assert not any(path.endswith(".safetensors") for path in hub.requested_paths)


def test_http_403_error_names_model_and_settings(isolated_hub):
    with pytest.raises(ModelsUnavailable, match=r"our/closed.*403.*HF_TOKEN.*C2T_RU_LM"):
        fetch_models(["our/closed"])


def test_unresponsive_hub_times_out(isolated_hub):
    append_to_dotenv(HF_HUB_ETAG_TIMEOUT=1)
    isolated_hub.hanging_path = "/api/"
    with pytest.raises(ModelsUnavailable, match=r"timed out.*HTTPS_PROXY"):
        fetch_models(["our/model"])


def test_unwritable_cache_directory_error_names_hf_home(hub, tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(ModelsUnavailable, match="HF_HOME"):
        fetch_models(["our/model"])


def test_model_loading_hides_progress_bars_except_for_downloads(capsys):
    were_bars_disabled = are_progress_bars_disabled()
    with guard_model_load("our/model"):
        assert list(transformers.logging.tqdm([1])) == [1]
        assert are_progress_bars_disabled() == were_bars_disabled
    assert capsys.readouterr().err == ""


def test_mirror_endpoint_disables_xet(hub):
    assert hub_module.build_client_environment()["HF_HUB_DISABLE_XET"] == "1"


def test_download_process_exits_with_parent_process(isolated_hub):
    isolated_hub.hanging_path = "/api/"
    command = [sys.executable, "-P", hub_module._CLIENT_SCRIPT, '{"repo_id": "our/model"}']
    environment = hub_module.build_client_environment() | {"HF_HUB_ETAG_TIMEOUT": "1000"}
    assert subprocess.run(command, input=b"", env=environment, timeout=100).returncode == 1


def test_fetch_without_weights_defers_weight_download(hub):
    names = {file.name for file in fetch_without_weights("our/model").iterdir()}
    assert names == {name for name in REQUIRED_FILES if not name.endswith(".safetensors")}
    assert fetch_file_contents() == REQUIRED_FILES
