"""Checks and times the engines on one job."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

import job_check
import job_files
from job_results import REFUSED, DisqualifiedError, Entry, JobResult, Round
from job_table import JOBS
from measure import TOLERANCE
from process import BenchError, Command, nnopt_script, progress, run, script
from results import NNOPT, PEERS

# The name shown, and that in engines.py.
ENGINES = {NNOPT: "nnopt", **PEERS}


@dataclass(frozen=True)
class Playing:
    # None leaves the choice to each engine.
    threads: int | None
    passes: int


@dataclass(frozen=True)
class Setup(Playing):
    cpu: str
    rounds: int
    engines: list[str]
    peer_versions: dict[str, str]


def _play(engine: str, name: str, folder: Path, setup: Playing, flags: Command = ()) -> Round:
    program = nnopt_script if engine == "nnopt" else script
    command = [*program("play_job.py", engine, name, folder), "--passes", str(setup.passes), *flags]
    if setup.threads:
        command += ["--threads", str(setup.threads)]
    try:
        finished = run(command)
    except BenchError as error:
        raise DisqualifiedError("crashed", str(error)) from error
    # An engine may print lines of its own first.
    answer = json.loads(finished.stdout.splitlines()[-1])
    if "refusal" in answer:
        raise DisqualifiedError(REFUSED, answer["refusal"])
    first, *later = answer["seconds"]
    return Round(first, mean(later), finished.peak_bytes)


def save_results(engine: str, name: str, folder: Path, setup: Playing, scratch: str) -> Path:
    results = Path(tempfile.mkdtemp(dir=scratch))
    _play(engine, name, folder, setup, ["--output-dir", results])
    return results


def find_criterion(
    name: str, save_reference: Callable[[str], Path]
) -> tuple[Callable[[Path], float], float]:
    """How to find the error of a folder of results, and the limit for it.

    `save_reference` takes the name of a recipe, and returns a folder of its results.
    """
    job = JOBS[name]
    reference = save_reference(job.recipe or name)
    if not job.original:
        references = [reference, save_reference(job.exact)] if job.exact else [reference]
        return partial(job_check.closest_error, references=references), job.tolerance or TOLERANCE
    # One rounding that falls the other way changes every later one, so two correct engines can
    # be as far from each other as from the f32 model.
    recipe, margin = job.original
    original = save_reference(recipe)
    error = partial(job_check.typical_error, expected=original)
    return error, margin * error(reference)


@contextmanager
def _recording_verdict(label: str, entry: Entry) -> Iterator[None]:
    """Takes an engine out of the contest, and lets the others go on."""
    try:
        yield
    except DisqualifiedError as error:
        entry.verdict, entry.reason = error.verdict, error.reason
        progress(f"{label}: {error.verdict}")


def _check(result: JobResult, folder: Path, setup: Setup) -> None:
    """Saving results would disturb the timings, so this has processes of its own."""
    name = result.name
    progress(f"{name}: checking results")
    with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as scratch:
        try:
            find_error, limit = find_criterion(
                name,
                lambda recipe: save_results(
                    "reference", name, job_files.locate(recipe), setup, scratch
                ),
            )
        except DisqualifiedError as error:
            raise BenchError(f"no reference result: {error}") from error
        for engine, entry in result.entries.items():
            with _recording_verdict(f"{name}: {engine}", entry):
                results = save_results(ENGINES[engine], name, folder, setup, scratch)
                entry.error = find_error(results)
                shutil.rmtree(results)
                if not entry.error <= limit:
                    reason = f"the error {entry.error:.1e} is over {limit:.1e}"
                    raise DisqualifiedError("differs", reason)


def measure(name: str, setup: Setup) -> JobResult:
    folder = job_files.locate_job(name)
    result = JobResult(name, {engine: Entry() for engine in setup.engines})
    _check(result, folder, setup)
    for index in range(setup.rounds):
        progress(f"{name}: round {index + 1} of {setup.rounds}")
        order = list(result.qualified.items())
        first = index % max(len(order), 1)
        for engine, entry in order[first:] + order[:first]:
            with _recording_verdict(f"{name}: {engine}", entry):
                entry.rounds.append(_play(ENGINES[engine], name, folder, setup))
    return result
