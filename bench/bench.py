"""Times nnopt beside ONNX Runtime and OpenVINO, after checking each one's results."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

import exports
import host
import jobs
import layouts
import models
import open_sizes
import ops
import options
import report
import small_numbers
import start
import steps
import techniques
import torch_export
from measure import measure
from process import BenchError, nnopt_script, progress, run
from results import PEERS, UNCAPPABLE_PEERS, Setup

OTHER_BENCHMARKS = """\
other benchmarks, each with its own --help:
  ./dev bench jobs           whole jobs: published files, at sizes that change with each call
  ./dev bench programs       published programs, with only their InferenceSession replaced
  ./dev bench start          the time until a model is ready, with and without the compile cache
  ./dev bench torch          torch.compile, beside eager mode and Inductor
  ./dev bench torch-export   models laid out for a GPU and exported to PyTorch, checked on the CPU
  ./dev bench open           a model with open dimensions, beside one specialised for its size
  ./dev bench ops            single ops of many shapes, beside ONNX Runtime
  ./dev bench steps          a step of generation, beside the memory's bandwidth
  ./dev bench sizes          resident memory over 10,000 different sizes
  ./dev bench export         optimised ONNX files, beside those of onnxslim and onnxsim
  ./dev bench layouts        data formats, beside each other
  ./dev bench techniques     what each optimisation gains
  ./dev bench small-numbers  f16 and denormals"""
COMMANDS: dict[str, Callable[[Sequence[str]], bool | None]] = {
    "export": exports.benchmark,
    "jobs": jobs.benchmark,
    "layouts": layouts.benchmark,
    "open": open_sizes.benchmark,
    "ops": ops.benchmark,
    "small-numbers": small_numbers.benchmark,
    "start": start.benchmark,
    "steps": steps.benchmark,
    "techniques": techniques.benchmark,
    "torch-export": torch_export.benchmark,
}


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=OTHER_BENCHMARKS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    options.add_models(parser, default=["cnns", "transformers"])
    options.add_counts(parser, rounds=4, runs=20)
    parser.add_argument("--unoptimised", action="store_true", help="also time nnopt at -O0")
    parser.add_argument(
        "--avx2", action="store_true", help="cap the instruction set of each contestant that can"
    )
    options.add_json(parser)
    return parser.parse_intermixed_args(arguments)


def benchmark(args: argparse.Namespace) -> bool:
    """Returns whether nnopt ran every model and got it right."""
    if args.avx2:
        # nnopt and OpenVINO both obey oneDNN's variable.
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    setup = Setup(
        cpu=host.cpu_name(),
        threads=args.threads,
        peak_gflops=host.peak_gflops(args.threads),
        batch=args.batch,
        unoptimised=args.unoptimised,
        rounds=args.rounds,
        runs=args.runs,
        peer_versions={peer: version(package) for peer, package in PEERS.items()},
        uncapped_peers=UNCAPPABLE_PEERS if args.avx2 and host.has_avx512() else (),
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
        if arguments[:1] == ["sizes"]:
            return subprocess.call(nnopt_script("memory_over_sizes.py", *arguments[1:]))
        if arguments and arguments[0] in COMMANDS:
            # A benchmark that has no verdict returns None.
            return int(COMMANDS[arguments[0]](arguments[1:]) is False)
        return 0 if benchmark(parse_arguments(arguments)) else 1
    except (BenchError, OSError) as error:
        progress(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
