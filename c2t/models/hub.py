"""Access to model files on the Hugging Face Hub and in the local Hub cache."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
from dotenv import dotenv_values
from filelock import FileLock
from huggingface_hub.errors import CachedRepoTreeNotFoundError
from huggingface_hub.utils.tqdm import are_progress_bars_disabled

WEIGHT_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")  # ruGPT-3 may have only .bin files.

_NON_WEIGHT_PATTERNS = ("*.json", "*.jinja", "merges.txt", "vocab.txt", "*.model")
_TOKENIZER_FILE_SETS = (
    ["tokenizer.json"],
    ["vocab.json", "merges.txt"],
    ["vocab.txt"],
    ["*.model"],
)
_HUB_VARIABLE_PATTERN = re.compile(r"HF_\w+|(?i:(https?|all|no)_proxy)")
_INCOMPLETE_FILE_PATTERN = re.compile(r"(?P<blob>.+)\.[0-9a-f]{8}\.incomplete")
_CLIENT_SCRIPT = Path(__file__).with_name("hub_client.py")


@dataclass(frozen=True)
class Snapshot:
    """One revision of a model: its cache directory, and the size in bytes of each required file."""

    name: str
    directory: Path
    file_sizes: dict[str, int]

    def list_missing_files(self) -> list[str]:
        return [
            file
            for file, size in self.file_sizes.items()
            if _get_file_size(self.directory / file) < size
        ]

    def download(self) -> None:
        download_files = partial(_download_snapshot, self.name, revision=self.directory.name)
        if truncated_files := [
            file for file in self.list_missing_files() if (self.directory / file).exists()
        ]:
            download_files(allow_patterns=truncated_files, force_download=True)
        download_files(allow_patterns=list(self.file_sizes))


def build_client_environment() -> dict[str, str]:
    """Return this process's environment plus the HF_* and proxy variables from .env."""
    environment = dict(os.environ)
    dotenv_variables = dotenv_values(".env", encoding="utf-8-sig") if Path(".env").is_file() else {}
    for name in filter(_HUB_VARIABLE_PATTERN.fullmatch, {*environment, *dotenv_variables}):
        if value := environment.get(name, "").strip() or (dotenv_variables.get(name) or "").strip():
            environment[name] = value
        elif name.startswith("HF_"):
            environment.pop(name, None)  # The client would treat "" as a URL or a path.
    proxies = (url for name, url in environment.items() if name.lower().endswith("_proxy"))
    # The Xet client ignores SOCKS proxies, and a mirror has no Xet storage.
    if "HF_ENDPOINT" in environment or any(url.startswith("socks") for url in proxies):
        environment.setdefault("HF_HUB_DISABLE_XET", "1")
    if are_progress_bars_disabled():
        environment["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    return environment


def get_cache_directory() -> Path:
    """Return the Hub cache directory. The client's own constant does not reflect .env."""
    get_variable = build_client_environment().get
    home = get_variable("HF_HOME") or f"{get_variable('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    cache = get_variable("HF_HUB_CACHE") or get_variable("HUGGINGFACE_HUB_CACHE") or f"{home}/hub"
    return Path(os.path.expandvars(cache)).expanduser()


def find_in_cache(name: str) -> Path | None:
    """Return the cache directory of the model `name`, or None if it is missing or incomplete."""
    config_path = huggingface_hub.try_to_load_from_cache(name, "config.json", get_cache_directory())
    if not isinstance(config_path, str):
        return None
    directory = Path(config_path).parent
    snapshot = _load_cached_snapshot(name, directory)
    is_complete = not snapshot.list_missing_files() if snapshot else _has_required_files(directory)
    return directory if is_complete else None


def find_on_hub(name: str) -> Snapshot:
    """Return the snapshot of the model `name`, downloading only its config and file listing."""
    if snapshot := _load_cached_snapshot(
        name, _download_snapshot(name, allow_patterns="config.json")
    ):
        return snapshot
    raise ConnectionError("some of its files are missing, and the Hub does not answer")


def download_without_weights(name: str) -> Path:
    return _download_snapshot(name, allow_patterns=_NON_WEIGHT_PATTERNS, ignore_patterns="*/*")


def delete_abandoned_downloads() -> None:
    """Delete partial files left by terminated processes. The Hub client never resumes them."""
    for file in get_cache_directory().glob("models--*/blobs/*.incomplete"):
        if match := _INCOMPLETE_FILE_PATTERN.fullmatch(file.name):
            lock_path = get_cache_directory() / ".locks" / file.parts[-3] / f"{match['blob']}.lock"
            # An active download holds the blob's file lock.
            with suppress(OSError), FileLock(lock_path, blocking=False):
                file.unlink()


def _load_cached_snapshot(name: str, directory: Path) -> Snapshot | None:
    try:
        files = huggingface_hub.get_cached_repo_tree(
            name, revision=directory.name, cache_dir=get_cache_directory()
        )
    except CachedRepoTreeNotFoundError:
        return None
    sizes = {file.path: file.size for file in files if "/" not in file.path}
    for weight_pattern in WEIGHT_PATTERNS:
        if any(fnmatch(file, weight_pattern) for file in sizes):
            required_files = [
                f
                for f in sizes
                if any(fnmatch(f, pattern) for pattern in (*_NON_WEIGHT_PATTERNS, weight_pattern))
            ]
            return Snapshot(name, directory, {file: sizes[file] for file in required_files})
    raise FileNotFoundError("it has no weights that transformers reads")


def _has_required_files(directory: Path) -> bool:
    """Return whether `directory` has the tokenizer and all shards. Used without a repo tree."""
    has_tokenizer = any(
        all(any(directory.glob(file)) for file in files) for files in _TOKENIZER_FILE_SETS
    )
    for pattern in WEIGHT_PATTERNS:
        if weight_paths := list(directory.glob(pattern)):
            shard_match = re.search(r"-of-(\d+)", weight_paths[0].name)
            has_index = any(directory.glob("*.index.json"))
            return has_tokenizer and (
                not shard_match or (has_index and len(weight_paths) >= int(shard_match[1]))
            )
    return False


def _get_file_size(file: Path) -> int:
    return file.stat().st_size if file.exists() else -1


def _download_snapshot(name: str, **options: Any) -> Path:
    """Call `snapshot_download` in a subprocess, and return the snapshot's directory."""
    arguments = {"repo_id": name, "cache_dir": str(get_cache_directory()), **options}
    environment = build_client_environment() | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [sys.executable, "-P", _CLIENT_SCRIPT, json.dumps(arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
    ) as process:
        assert process.stdout
        output_lines = process.stdout.read().splitlines()
    if process.returncode or not output_lines:
        raise ChildProcessError(f"the download process exited with status {process.returncode}")
    result = json.loads(output_lines[-1])
    if "error" in result:
        raise ConnectionError(result["error"])
    return Path(result["directory"])
