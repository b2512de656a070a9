"""Times whole jobs on nnopt, ONNX Runtime and OpenVINO: published files, at changing sizes."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version

import host
import job_files
import job_report
import job_table
import options
from job_measure import ENGINES, Setup, measure
from process import BenchError, progress
from results import PEERS


def add_jobs(parser: argparse.ArgumentParser, default: Sequence[str]) -> None:
    """The result still holds groups, which `job_table.expand` replaces."""

    def known_job(text: str) -> str:
        if text not in job_table.GROUPS and text not in job_table.JOBS:
            raise argparse.ArgumentTypeError(f"'{text}' is not a job or a group; see --help")
        return text

    groups = "; ".join(f"{name} ({', '.join(each)})" for name, each in job_table.GROUPS.items())
    parser.add_argument(
        "jobs",
        nargs="*",
        type=known_job,
        default=default,
        metavar="JOB",
        help=f"a group or job of these: {groups} (default: {' '.join(default)})",
    )


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench jobs", description=__doc__)
    add_jobs(parser, default=list(job_table.GROUPS))
    parser.add_argument(
        "--engine",
        action="append",
        choices=ENGINES.values(),
        help="time only this engine; may be repeated (default: all)",
    )
    options.add_count(parser, "--rounds", 3, "processes for each engine and job")
    options.add_count(parser, "--passes", 2, "later passes in each process")
    parser.add_argument(
        "--threads", type=options.positive, metavar="N", help="(default: each engine's own)"
    )
    options.add_json(parser)
    return parser.parse_intermixed_args(arguments)


def benchmark(arguments: Sequence[str]) -> bool:
    """Returns whether nnopt got every job right that it did not refuse."""
    args = parse_arguments(arguments)
    setup = Setup(
        cpu=host.cpu_name(),
        threads=args.threads,
        rounds=args.rounds,
        passes=args.passes,
        engines=[name for name, each in ENGINES.items() if not args.engine or each in args.engine],
        peer_versions={peer: version(package) for peer, package in PEERS.items()},
    )
    names = job_table.expand(args.jobs)
    # Fetching first keeps a failed download from costing any measurements.
    for name in names:
        job_files.locate_job(name)

    results, failed = [], []
    for name in names:
        try:
            results.append(measure(name, setup))
        except BenchError as error:
            progress(f"{name}: {error}")
            failed.append(name)
    failed += [result.name for result in results if not result.passed]

    if results:
        print(job_report.as_text(setup, results), flush=True)
    if args.json:
        args.json.write_text(job_report.as_json(setup, results) + "\n")
    if failed:
        progress(f"failed on {', '.join(failed)}")
    return not failed
