"""One check's result, printed as a line by `c2t-bot --check` and `c2t-worker --check`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckResult:
    passed: bool
    subject: str
    text: str

    def print_result(self) -> bool:
        print(f"{'ok  ' if self.passed else 'FAIL'} {self.subject}: {self.text}", flush=True)
        return self.passed
