"""Resolves model names to directories, and logs disk and memory requirements before a download."""

import json
import logging
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import transformers

from c2t.errors import C2TError, ModelsUnavailable
from c2t.models import hub

log = logging.getLogger(__name__)

_GB = 1e9
_INT8_BYTES_PER_WEIGHT = 1.3  # Above 1, because of the embeddings and scales.
_MODEL_INIT_LOCK = threading.RLock()
_HUB_ERROR_HINT = (
    "Check the name and the network. Where the Hub is blocked, set HTTPS_PROXY or HF_ENDPOINT; "
    "a gated model needs HF_TOKEN."
)
_LOCAL_ERROR_HINT = "Check its files, and that the data folder can be written to."


@contextmanager
def guard_model_load(name: str) -> Iterator[None]:
    """Serialize model construction, during which transformers patches torch's global state.

    Meanwhile hides transformers' warnings and progress bars. Errors become `ModelsUnavailable`.
    """
    with _MODEL_INIT_LOCK, _wrap_load_errors(name, _LOCAL_ERROR_HINT):
        logger = transformers.logging.get_logger()
        previous_level = logger.level
        logger.setLevel(logging.ERROR)
        # `disable_progress_bar` would also hide the Hub's download progress bars.
        previous_hook = transformers.logging.set_tqdm_hook(
            lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
        )
        try:
            yield
        finally:
            transformers.logging.set_tqdm_hook(previous_hook)
            logger.setLevel(previous_level)


@contextmanager
def _wrap_load_errors(name: str, hint: str = _HUB_ERROR_HINT) -> Iterator[None]:
    """Convert exceptions to a one-line `ModelsUnavailable` that includes `name` and `hint`."""
    try:
        yield
    except C2TError:
        raise
    except Exception as error:
        root_cause = error.__cause__ or error
        cause = str(root_cause).strip().partition("\n")[0].rstrip(".") or type(root_cause).__name__
        raise ModelsUnavailable(
            f"Cannot load the model {name}: {cause}. {hint} To write with another model or a local "
            "folder, set C2T_RU_LM, C2T_RU_MLM, C2T_EN_LM or C2T_EN_MLM."
        ) from error


def fetch_models(names: Sequence[str]) -> list[Path]:
    """Return the directory of each model in `names`, downloading those that are not on disk."""
    with _wrap_load_errors(" and ".join(names), "Check the HF_* lines of .env."):
        hub.delete_abandoned_downloads()
    directories = {name: _find_local_directory(name) for name in names}
    if snapshots := [
        _resolve_snapshot(name) for name, directory in directories.items() if not directory
    ]:
        _check_download_size(snapshots)
    for snapshot in snapshots:
        with _wrap_load_errors(snapshot.name):
            snapshot.download()
        directories[snapshot.name] = snapshot.directory
    return [directory for name in names if (directory := directories[name])]


def fetch_without_weights(name: str) -> Path:
    """Return a directory with the config and tokenizer files of the model `name`."""
    with _wrap_load_errors(name):
        return _find_local_directory(name) or hub.download_without_weights(name)


def list_weight_files(directory: Path) -> list[Path]:
    return sorted(file for pattern in hub.WEIGHT_PATTERNS for file in directory.glob(pattern))


def _find_local_directory(name: str) -> Path | None:
    directory = Path(name).expanduser()
    if directory.is_dir():
        return directory
    if name.startswith(("/", ".", "~")):
        raise ModelsUnavailable(f"There is no model folder {name}. Check the path.")
    with _wrap_load_errors(name):
        return hub.find_in_cache(name)


def _resolve_snapshot(name: str) -> hub.Snapshot:
    with _wrap_load_errors(name, "Set HF_HOME to a folder of your own, with room."):
        hub.get_cache_directory().mkdir(parents=True, exist_ok=True)
    with _wrap_load_errors(name):
        return hub.find_on_hub(name)


def _check_download_size(snapshots: list[hub.Snapshot]) -> None:
    names = " and ".join(snapshot.name for snapshot in snapshots)
    download_bytes = sum(
        snapshot.file_sizes[file]
        for snapshot in snapshots
        for file in snapshot.list_missing_files()
    )
    int8_bytes = _INT8_BYTES_PER_WEIGHT * sum(map(_count_weights, snapshots))
    log.info(
        "Downloading %s: %.1f GB. On a CPU it needs %.1f GB of disk and about %.1f GB of memory.",
        names,
        *(
            byte_count / _GB
            for byte_count in (download_bytes, download_bytes + int8_bytes, int8_bytes + _GB)
        ),
    )
    # The required size excludes the int8 model, which may be stored on another disk or never
    # created.
    if (free_disk_bytes := shutil.disk_usage(hub.get_cache_directory()).free) < download_bytes:
        raise ModelsUnavailable(
            f"Downloading {names} needs {download_bytes / _GB:.1f} GB of disk, but "
            f"{hub.get_cache_directory()} has {free_disk_bytes / _GB:.1f} GB free. "
            "Free some, or set "
            "HF_HOME to a larger disk."
        )


def _count_weights(snapshot: hub.Snapshot) -> float:
    try:
        config = json.loads((snapshot.directory / "config.json").read_bytes())
    except (OSError, ValueError):  # Model loading reports an invalid config later.
        config = {}
    is_half_precision = (config.get("dtype") or config.get("torch_dtype")) in (
        "bfloat16",
        "float16",
    )
    return sum(snapshot.file_sizes.values()) / (2 if is_half_precision else 4)
