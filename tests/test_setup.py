"""Tests of the platform check, the Compose file and the settings reference."""

import runpy
import subprocess
import sys

import pytest
import yaml

from bot.settings import BotSettings
from worker.jobs.settings import ServiceSettings


@pytest.mark.parametrize(
    ("host", "expected_message"),
    [
        (((3, 14), "Linux", "x86_64", (2, 28)), None),
        (((3, 14), "Darwin", "arm64", (14, 0)), None),
        (((3, 13), "Linux", "x86_64", (2, 36)), "Python 3.14"),
        (((3, 15), "Linux", "aarch64", (2, 36)), "Python 3.14"),
        (((3, 14), "Darwin", "x86_64", (15, 1)), "Intel Mac"),
        (((3, 14), "Darwin", "arm64", (13, 7)), "macOS 14"),
        (((3, 14), "Linux", "armv7l", (2, 36)), "64-bit"),
        (((3, 14), "Linux", "x86_64", ()), "Alpine"),
        (((3, 14), "Windows", "AMD64", ()), "WSL 2"),
    ],
)
def test_platform_check_reports_unsupported_platform(pytestconfig, host, expected_message):
    script = runpy.run_path(str(pytestconfig.rootpath / "scripts" / "check_platform.py"))
    message = script["get_platform_error"](*host)
    assert expected_message in message if expected_message else message is None


def test_platform_check_accepts_current_host(pytestconfig):
    subprocess.run(
        [sys.executable, pytestconfig.rootpath / "scripts/check_platform.py"], check=True
    )


def test_compose_passes_exactly_service_settings_to_worker(pytestconfig):
    compose = yaml.safe_load((pytestconfig.rootpath / "docker-compose.yml").read_text())
    passed_variables = set(compose["services"]["worker"]["environment"])
    service_variables = {f"C2T_{name}".upper() for name in ServiceSettings.model_fields}
    assert {name for name in passed_variables if "C2T_" in name} == service_variables - {
        "C2T_DATA_DIR",
        "C2T_HEALTH_FILE",
    }
    assert {"HF_ENDPOINT", "HF_TOKEN", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"} <= passed_variables


def test_operations_doc_lists_every_setting(pytestconfig):
    operations_doc = (pytestconfig.rootpath / "docs" / "operations.md").read_text(encoding="utf-8")
    assert [
        name for name in BotSettings.model_fields if f"`C2T_{name.upper()}`" not in operations_doc
    ] == []
