"""Lexically constrained story generation with a causal LM guided by a masked LM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from c2t.errors import DeviceUnusable, ModelsUnavailable, Refusal, SettingsError
from c2t.options import Options
from c2t.parsing.storyline import PhraseHint, Storyline
from c2t.story import Placement, Story

if TYPE_CHECKING:
    from c2t.writer import Writer

__all__ = [
    "DeviceUnusable",
    "ModelsUnavailable",
    "Options",
    "PhraseHint",
    "Placement",
    "Refusal",
    "SettingsError",
    "Story",
    "Storyline",
    "Writer",
]


def __getattr__(name: str) -> Any:
    # Imported lazily: Writer imports torch, which would slow down the bot and `c2t --help`.
    if name == "Writer":
        return import_module("c2t.writer").Writer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
