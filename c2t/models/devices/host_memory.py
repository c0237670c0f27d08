"""Measures the RAM available to this process, and selects a quantization that fits in it."""

import ctypes
import gc
import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from c2t.errors import ModelsUnavailable

log = logging.getLogger(__name__)

_CGROUP_ROOT = Path("/sys/fs/cgroup")


def select_precision(name: str, precision: str, required_bytes: Mapping[str, int]) -> str:
    """Return `precision`, or "int4" if it is "auto" and int8 does not fit in available RAM.

    `required_bytes` is what loading adds to this process, for "int8" and "int4". Raises
    `ModelsUnavailable` if the result does not fit even with swap.
    """
    resident = psutil.Process().memory_info().rss
    available = resident + psutil.virtual_memory().available
    limit = min([available, *_read_cgroup_limits()])
    limit_with_swap = min([available + psutil.swap_memory().free, *_read_cgroup_limits()])
    total = {key: resident + size for key, size in required_bytes.items()}
    selected = "int4" if precision == "auto" and total["int8"] > limit else precision
    if total.get(selected, 0) > limit_with_swap:
        raise ModelsUnavailable(
            f"{name} needs {total[selected] / 1e9:.1f} GB of memory in {selected}, and "
            f"{limit / 1e9:.1f} GB is available. Close other programs, or set C2T_RU_LM and "
            "C2T_EN_LM to a smaller model, such as Qwen/Qwen3-0.6B, or "
            "HuggingFaceTB/SmolLM2-360M-Instruct for English."
        )
    if selected != precision:
        log.warning(
            "%s needs %.1f GB of memory in int8, and %.1f GB is available, so it runs in int4.",
            *(name, total["int8"] / 1e9, limit / 1e9),
        )
    return selected


def release_free_memory() -> None:
    """Return freed heap pages to the OS. After a model load, glibc retains about 0.5 GB."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def _read_cgroup_limits() -> Iterator[int]:
    """Yield the memory limits of this process's cgroup (v1 or v2) and of its ancestors."""
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in ("", "memory"):
            file_name = "memory.limit_in_bytes" if controller else "memory.max"
            cgroup = Path(path.lstrip("/"))
            for directory in (cgroup, *cgroup.parents):
                with suppress(OSError, ValueError):  # The limit file is missing, or contains "max".
                    yield int((_CGROUP_ROOT / controller / directory / file_name).read_text())
