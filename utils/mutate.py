"""Removes the legality checks of mutants.toml one at a time, and expects a test to fail for each.

It edits the sources in place, and restores them. Use it through `./dev test-mutants`.
"""

import argparse
import contextlib
import signal
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEST_SECONDS = 120


class MutationError(Exception):
    """A failure that says nothing of whether the tests catch a mutant."""


@dataclass(frozen=True)
class Mutant:
    name: str
    file: str
    check: str
    mutant: str
    test: str

    @property
    def path(self) -> Path:
        return ROOT / "lib" / self.file

    def rewrite(self) -> bytes:
        """Returns the source without the check."""
        source = self.path.read_bytes()
        if (count := source.count(self.check.encode())) != 1:
            raise MutationError(f"the check of {self.name} occurs {count} times in {self.file}")
        return source.replace(self.check.encode(), self.mutant.encode())

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        original, mutated = self.path.read_bytes(), self.rewrite()
        try:
            self.path.write_bytes(mutated)
            yield
        finally:
            self.path.write_bytes(original)


def load_mutants() -> list[Mutant]:
    with (ROOT / "utils/mutants.toml").open("rb") as file:
        return [Mutant(name, **fields) for name, fields in tomllib.load(file).items()]


def run(*command: str | Path, timeout: float | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise MutationError(str(error)) from error


def build(folder: Path) -> None:
    built = run("cmake", "--build", folder, "--target", "nnopt-opt")
    if built.returncode != 0:
        raise MutationError(f"the build failed:\n{built.stdout}")


def find_failure(folder: Path, tests: Iterable[str]) -> str | None:
    """Returns lit's report if any of the tests fails."""
    paths = [folder / "test" / test for test in sorted(tests)]
    ran = run("lit", "--verbose", *paths, timeout=TEST_SECONDS)
    if ran.returncode == 0:
        return None
    if "Failed Tests" not in ran.stdout:
        raise MutationError(f"lit could not run the tests:\n{ran.stdout}")
    return ran.stdout


def try_mutant(folder: Path, mutant: Mutant) -> str:
    """Returns the verdict."""
    try:
        with mutant.applied():
            build(folder)
            return "caught" if find_failure(folder, [mutant.test]) else "SURVIVED"
    except MutationError as error:
        print(f"mutate: {mutant.name}: {error}", file=sys.stderr)
        return "ERROR"


def try_all(folder: Path, mutants: list[Mutant]) -> bool:
    build(folder)
    if report := find_failure(folder, {mutant.test for mutant in mutants}):
        raise MutationError(f"the tests fail with no check removed:\n{report}")
    caught = 0
    for mutant in mutants:
        verdict = try_mutant(folder, mutant)
        caught += verdict == "caught"
        print(f"{verdict:10}{mutant.name:38}{mutant.test}", flush=True)
    # Leaves no mutant in the build folder.
    build(folder)
    print(f"{caught} of {len(mutants)} removed checks were caught")
    return caught == len(mutants)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a build folder of these sources")
    parser.add_argument("names", nargs="*", help="try only the mutants whose names contain one")
    options = parser.parse_args()
    mutants = load_mutants()
    for name in options.names:
        if not any(name in mutant.name for mutant in mutants):
            parser.error(f"no mutant's name contains '{name}'")
    chosen = [m for m in mutants if any(name in m.name for name in options.names or [""])]

    # These then unwind as Ctrl-C does, which restores the source.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        return 0 if try_all(options.build.resolve(), chosen) else 1
    except MutationError as error:
        print(f"mutate: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("mutate: interrupted; the sources are restored, so build again", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
