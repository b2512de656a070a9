"""Runs child processes, and measures their memory."""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH_DIR = Path(__file__).resolve().parent
ERROR_LINES = 10

Command = Sequence[str | Path]


class BenchError(Exception):
    """A failure whose message is meant for the user."""


@dataclass(frozen=True)
class Finished:
    stdout: str
    stderr: str
    peak_bytes: int


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def script(name: str, *arguments: str | Path) -> Command:
    """The command that runs one of this folder's programs."""
    return [sys.executable, BENCH_DIR / name, *arguments]


def run(command: Command) -> Finished:
    """Runs a command to its end. Its standard error is shown only if it fails."""
    with tempfile.NamedTemporaryFile("r") as report:
        launched = subprocess.run(
            [sys.executable, "-I", "-S", BENCH_DIR / "launcher.py", report.name, *command],
            capture_output=True,
            errors="replace",
            check=False,
        )
        if launched.returncode != 0:
            raise BenchError(launched.stderr.strip() or "the launcher was killed")
        code, peak_bytes = map(int, report.read().split())
    if code != 0:
        ending = f"exited with status {code}" if code > 0 else f"died of signal {-code}"
        tail = launched.stderr.splitlines()[-ERROR_LINES:]
        raise BenchError("\n  ".join([f"{shlex.join(map(str, command))} {ending}", *tail]))
    return Finished(launched.stdout, launched.stderr, peak_bytes)
