"""Exits with a one-line error if the dependencies have no wheels for this Python or platform.

`make install` runs it first, so it must run on any Python 3.
"""

import platform
import sys

FALLBACK_ADVICE = "Use Docker Compose, or another machine."


def get_platform_error(python_version, system, machine, os_version):
    """Return the error message for an unsupported platform, or None.

    `os_version` is the macOS or glibc version, and is empty on Linux with another C library.
    """
    if python_version != (3, 14):
        return "Python 3.14 is needed. Install it, or name it: make run PYTHON=path/to/python3.14"
    if system not in ("Linux", "Darwin"):
        return "Linux or macOS is needed. On Windows, use WSL 2."
    if system == "Darwin" and machine != "arm64":
        return "PyTorch has no build for an Intel Mac, or an Intel Python. " + FALLBACK_ADVICE
    if system == "Darwin" and os_version < (14,):
        return "PyTorch needs macOS 14 or later. " + FALLBACK_ADVICE
    if system == "Linux" and machine not in ("x86_64", "aarch64"):
        return "PyTorch needs a 64-bit x86 or Arm machine."
    if system == "Linux" and os_version < (2, 28):
        return (
            "PyTorch needs glibc 2.28 or later, which Alpine and old systems lack. "
            + FALLBACK_ADVICE
        )
    return None


if __name__ == "__main__":
    libc_name, release = platform.libc_ver()
    release = platform.mac_ver()[0] or (release if libc_name == "glibc" else "")
    version_numbers = tuple(int(part) for part in release.split(".")[:2] if part.isdigit())
    sys.exit(
        get_platform_error(
            sys.version_info[:2], platform.system(), platform.machine(), version_numbers
        )
    )
