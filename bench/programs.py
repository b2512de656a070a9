"""Times published programs on ONNX Runtime, and with only its InferenceSession replaced."""

import argparse
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from statistics import median

import host
import options
import report
from job_check import worst_error
from job_results import DisqualifiedError
from process import BenchError, progress, run, script
from program_calls import PROGRAMS, prepare

ENGINES = "onnxruntime", "nnopt"
# ONNX Runtime's own optimisation levels differ by 1e-4 on Piper's waveform.
TOLERANCE = 1e-3
LEGEND = """\
Seconds are the median over the passes after each process's first. Each pass has new inputs.
error: the largest relative L2 difference of any result, among which are texts and time spans."""


def measure(name: str, args: argparse.Namespace, files: Path) -> list[str]:
    seconds: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    folders = {engine: Path(tempfile.mkdtemp(dir=files)) for engine in ENGINES}
    for index in range(args.rounds):
        progress(f"{name}: round {index + 1} of {args.rounds}")
        for engine, folder in folders.items():
            command = script("play_program.py", name, engine, str(args.passes + 1), files, folder)
            seconds[engine] += json.loads(run(command).stdout.splitlines()[-1])[1:]
    try:
        error = worst_error(folders["nnopt"], folders["onnxruntime"])
    except DisqualifiedError as failure:
        raise BenchError(f"{name}: {failure}") from failure
    if not error <= TOLERANCE:
        raise BenchError(f"{name}: a result has an error of {error:.1e}")
    theirs, ours = (median(seconds[engine]) for engine in ENGINES)
    return [name, f"{theirs:.3f}", f"{ours:.3f}", report.show_ratio(theirs / ours), f"{error:.1e}"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench programs", description=__doc__)
    parser.add_argument("--only", action="append", choices=PROGRAMS, help="may be repeated")
    options.add_count(parser, "--rounds", 3, "processes for each engine and program")
    options.add_count(parser, "--passes", 3, "later passes in each process")
    args = parser.parse_args()

    rows, status = [["program", "ONNX Runtime s", "nnopt s", "speed-up", "error"]], 0
    with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as scratch:
        prepare(Path(scratch))
        for name in args.only or PROGRAMS:
            try:
                rows.append(measure(name, args, Path(scratch)))
            except BenchError as error:
                progress(str(error))
                status = 1
    header = f"CPU: {host.cpu_name()}\nONNX Runtime {version('onnxruntime')}"
    print(header, report.table(rows, names=1), LEGEND, sep="\n\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
