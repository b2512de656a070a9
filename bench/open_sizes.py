"""Times each job's model with open dimensions, beside the same model specialised for one size."""

import argparse
import json
from collections.abc import Sequence
from statistics import geometric_mean, median

import job_files
import job_table
import options
import report
from jobs import add_jobs
from measure import TOLERANCE
from process import BenchError, nnopt_script, progress, run

# Other kernels round differently, which shows at a lower precision.
LOSSY_TOLERANCE = 1e-2
LEGEND = """\
first input: its shape in the job's median call, by the size of the inputs.
open over fixed: the median of the rounds' ratios. Above 1, open dimensions cost time."""


def measure(name: str, args: argparse.Namespace) -> tuple[list[str], float]:
    """Returns a row of the table, and its ratio."""
    command = [*nnopt_script("time_open.py", name, job_files.locate_job(name))]
    for flag in "threads", "rounds", "runs":
        command += [f"--{flag}", str(getattr(args, flag))]
    progress(f"{name}: timing")
    answer = json.loads(run(command).stdout)
    job = job_table.JOBS[name]
    if not answer["error"] <= (LOSSY_TOLERANCE if job.original else job.tolerance or TOLERANCE):
        raise BenchError(f"the results differ by {answer['error']:.1e}")
    ratio = median(a / b for a, b in zip(answer["open_ms"], answer["fixed_ms"], strict=True))
    times = [f"{median(answer[kind]):.2f}" for kind in ("open_ms", "fixed_ms")]
    return [name, "x".join(map(str, answer["shape"])), *times, report.show_ratio(ratio)], ratio


def benchmark(arguments: Sequence[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench open", description=__doc__)
    add_jobs(parser, default=["varying", "generation", "f16"])
    options.add_threads(parser)
    options.add_count(parser, "--rounds", 7, "turns for each of the two models")
    options.add_count(parser, "--runs", 5, "timed runs in each turn")
    args = parser.parse_intermixed_args(arguments)

    names = job_table.expand(args.jobs)
    rows, ratios = [["job", "first input", "open ms", "fixed ms", "open over fixed"]], []
    for name in names:
        try:
            row, ratio = measure(name, args)
            ratios.append(ratio)
        except BenchError as error:
            progress(f"{name}: {error}")
            row = [name, "-", "-", "-", "FAILED"]
        rows.append(row)
    passed = len(ratios) == len(names)
    mean = report.show_ratio(geometric_mean(ratios) if passed else None)
    print(report.table([*rows, ["geometric mean", "", "", "", mean]]), LEGEND, sep="\n\n")
    return passed
