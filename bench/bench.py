"""Times nnopt beside ONNX Runtime and OpenVINO, after checking each one's results."""

import argparse
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

import models
import report
from measure import measure
from process import BenchError, progress, run
from results import PEERS, Setup


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def known_model(text: str) -> str:
    if text not in models.RECIPES and not Path(text).is_file():
        names = ", ".join(models.RECIPES)
        raise argparse.ArgumentTypeError(f"'{text}' is neither a file nor one of {names}")
    return text


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "models",
        nargs="*",
        type=known_model,
        default=list(models.RECIPES),
        metavar="MODEL",
        help=f"an .onnx file, or one of {', '.join(models.RECIPES)} (default: all of these)",
    )
    for flag, default, meaning in (
        ("--threads", len(os.sched_getaffinity(0)), "threads for each contestant"),
        ("--rounds", 4, "processes for each contestant and model"),
        ("--runs", 20, "timed runs in each process"),
    ):
        parser.add_argument(
            flag,
            type=positive,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every measurement")
    args = parser.parse_intermixed_args()
    if args.json and (args.json.is_dir() or not args.json.parent.is_dir()):
        parser.error(f"cannot write {args.json}")
    return args


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def benchmark(args: argparse.Namespace) -> bool:
    """Returns whether nnopt ran every model and got it right."""
    setup = Setup(
        cpu=cpu_name(),
        threads=args.threads,
        rounds=args.rounds,
        runs=args.runs,
        peer_versions={peer: version(package) for peer, package in PEERS.items()},
        idle_bytes=run(["nnopt-run", "--help"]).peak_bytes,
    )
    # Exporting first keeps a failed download from costing any measurements.
    files = {name: models.locate(name) for name in args.models}

    results, failed = [], []
    for name, file in files.items():
        try:
            results.append(measure(name, file, setup))
        except BenchError as error:
            progress(f"{name}: no reference result: {error}")
            failed.append(name)
    failed += [result.name for result in results if not result.passed]

    if results:
        print(report.as_text(setup, results), flush=True)
    if args.json:
        args.json.write_text(report.as_json(setup, results) + "\n")
    if failed:
        progress(f"failed on {', '.join(failed)}")
    return not failed


def main() -> int:
    try:
        return 0 if benchmark(parse_arguments()) else 1
    except (BenchError, OSError) as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
