"""Loads a worker's model pairs on demand and tracks the status of each."""

import gc
import logging
import threading
import time
from typing import TYPE_CHECKING

from c2t.errors import ModelsUnavailable
from c2t.settings import Settings
from worker.jobs.schemas import Job, ModelPairStatus, WriteJob

if TYPE_CHECKING:
    from c2t import Writer

log = logging.getLogger(__name__)

_RETRY_DELAY_SECONDS = 60


def get_configured_pairs(settings: Settings) -> dict[str, ModelPairStatus]:
    model_names = {language: settings.get_model_names(language) for language in settings.languages}
    return {
        language: ModelPairStatus(lm=lm, mlm=mlm) for language, (lm, mlm) in model_names.items()
    }


class ModelRegistry:
    def __init__(self, writer: Writer, statuses: dict[str, ModelPairStatus]) -> None:
        self._writer = writer
        self.statuses = statuses
        self._update_model_names()
        writer.fallback_loader = self.load
        self._locks = {language: threading.Lock() for language in statuses}
        self._next_retry_time = dict.fromkeys(statuses, 0.0)

    def requires_model_load(self, job: Job) -> bool:
        """Return whether `job` needs a model pair that is not loaded."""
        requests = job.passages if isinstance(job, WriteJob) else []
        is_local = not self._writer.remote or any(r.options.requires_local_models for r in requests)
        return is_local and self.statuses[job.queue].state != "ready"

    def load(self, language: str) -> None:
        """Load the model pair for `language` unless it is already loaded.

        After a failure, raises `ModelsUnavailable` without retrying for `_RETRY_DELAY_SECONDS`.
        """
        status = self.statuses[language]
        with self._locks[language]:
            if status.state == "ready":
                return
            if time.monotonic() < self._next_retry_time[language]:
                raise ModelsUnavailable(status.problem)
            status.state = "loading"
            try:
                self._writer.load(language)
            except ModelsUnavailable as error:
                status.state, status.problem = "unavailable", str(error)
                self._next_retry_time[language] = time.monotonic() + _RETRY_DELAY_SECONDS
                log.error("Cannot serve '%s': %s", language, error)
                raise
            except Exception:
                status.state = "idle"
                raise
            self._update_model_names()
            # Otherwise each full garbage collection during a step traverses the loaded libraries.
            gc.freeze()
            status.state, status.problem = "ready", ""
            log.info("Ready for '%s': %s with %s", language, status.lm, status.mlm)

    def _update_model_names(self) -> None:
        """Update the model names from the `Writer`, which resolves `auto` for its device."""
        for language, status in self.statuses.items():
            status.lm, status.mlm = self._writer.settings.get_model_names(language)
