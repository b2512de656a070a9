"""Runs child processes, and measures their time and memory."""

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
    seconds: float


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def script(name: str, *arguments: str | Path) -> Command:
    """The command that runs one of this folder's programs."""
    return [sys.executable, BENCH_DIR / name, *arguments]


def nnopt_script(name: str, *arguments: str | Path) -> Command:
    """Likewise for a program that imports nnopt, whose Python ./dev puts first on the path."""
    return ["python", BENCH_DIR / name, *arguments]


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
        status, peak_bytes, seconds = report.read().split()
    code = int(status)
    if code != 0:
        ending = f"exited with status {code}" if code > 0 else f"died of signal {-code}"
        tail = launched.stderr.splitlines()[-ERROR_LINES:]
        raise BenchError("\n  ".join([f"{shlex.join(map(str, command))} {ending}", *tail]))
    return Finished(launched.stdout, launched.stderr, int(peak_bytes), float(seconds))
