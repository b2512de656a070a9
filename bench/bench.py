"""Times nnopt beside ONNX Runtime and OpenVINO, after checking each one's results."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import host
import layouts
import models
import options
import report
import small_numbers
import techniques
from measure import measure
from process import BenchError, progress, run
from results import PEERS, Setup


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="./dev bench layouts compares data formats instead, ./dev bench techniques shows "
        "what each optimisation gains, and ./dev bench small-numbers times f16 and denormals.",
    )
    options.add_models(parser, default=["cnns", "transformers"])
    options.add_counts(parser, rounds=4, runs=20)
    parser.add_argument("--unoptimised", action="store_true", help="also time nnopt at -O0")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every measurement")
    args = parser.parse_intermixed_args(arguments)
    if args.json and (args.json.is_dir() or not args.json.parent.is_dir()):
        parser.error(f"cannot write {args.json}")
    return args


def benchmark(args: argparse.Namespace) -> bool:
    """Returns whether nnopt ran every model and got it right."""
    setup = Setup(
        cpu=host.cpu_name(),
        threads=args.threads,
        peak_gflops=host.peak_gflops(args.threads),
        batch=args.batch,
        unoptimised=args.unoptimised,
        rounds=args.rounds,
        runs=args.runs,
        peer_versions={peer: version(package) for peer, package in PEERS.items()},
        idle_bytes=run(["nnopt-run", "--help"]).peak_bytes,
    )
    # Exporting first keeps a failed download from costing any measurements.
    files = {name: models.locate(name) for name in models.expand(args.models)}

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
    arguments = sys.argv[1:]
    try:
        if arguments[:1] == ["layouts"]:
            return 0 if layouts.benchmark(arguments[1:]) else 1
        if arguments[:1] == ["small-numbers"]:
            return 0 if small_numbers.benchmark(arguments[1:]) else 1
        if arguments[:1] == ["techniques"]:
            techniques.benchmark(arguments[1:])
            return 0
        return 0 if benchmark(parse_arguments(arguments)) else 1
    except (BenchError, OSError) as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
