"""`c2t-worker --check`: verifies the remote model, the device, and that each model pair loads."""

import asyncio

import c2t
from c2t.errors import DeviceUnusable, ModelsUnavailable
from c2t.settings import Settings
from worker.jobs.check_result import CheckResult
from worker.jobs.remote_check import check_remote_model


def run_checks(settings: Settings) -> bool:
    """Load (or download) each language's model pair. Return whether all checks passed."""
    if settings.llm_base_url and not asyncio.run(check_remote_model(settings)).print_result():
        return False
    try:
        writer = c2t.Writer(settings.copy_without_remote_model())
        CheckResult(True, "Device", writer.device).print_result()
        passed = [
            _check_model_pair(writer, settings, language).print_result()
            for language in settings.languages
        ]
    except DeviceUnusable as error:
        return CheckResult(False, "Device", str(error)).print_result()
    return all(passed)


def _check_model_pair(writer: c2t.Writer, settings: Settings, language: str) -> CheckResult:
    subject = f"Models for '{language}'"
    try:
        writer.load(language)
    except ModelsUnavailable as error:
        return CheckResult(False, subject, str(error))
    return CheckResult(True, subject, " with ".join(settings.get_model_names(language)))
