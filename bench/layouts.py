"""Times nnopt's own choice of data formats beside each forced format."""

import argparse
import re
from collections.abc import Sequence

import host
import models
import options
import report
from measure import Contest, Workload
from process import Command, progress, run
from results import Entry

DEFAULT = "default"
CONTROL = "control"
CLEAN = "clean NCHW"
# After this many rounds, a forced format that is this much slower than the best is dropped.
TRIAL_ROUNDS = 2
MAX_SLOWDOWN = 1.3

TIMES_LEGEND = """\
default / this: the median of the rounds' ratios of latency; above 1, the default is slower.
control: the default again, which shows the noise.
clean NCHW: the default, on the same network exported without transposes."""
COSTS_LEGEND = "The layout solver's cost, in bytes transposed."


def forced_formats() -> dict[str, Command]:
    formats = ["NHWC", *host.blocked_formats(), "NCHW"]
    return {name: ["nnopt-run", f"--force-data-format={name}"] for name in formats}


def fastest(entries: dict[str, Entry], names: Sequence[str]) -> str | None:
    working = [name for name in names if not entries[name].failure]
    return min(working, key=lambda name: entries[name].latency_ms, default=None)


def hopeless(entries: dict[str, Entry], names: Sequence[str]) -> list[str]:
    best = fastest(entries, names)
    if best is None:
        return []
    return [n for n in names if (entries[best].speedup_over(entries[n]) or 0) > MAX_SLOWDOWN]


def time_model(name: str, args: argparse.Namespace) -> tuple[dict[str, Entry], list[str]]:
    """Returns the measurements, and the formats that were dropped."""
    forced = forced_formats()
    dropped: list[str] = []
    with Contest(name, args.threads, Workload(args.batch)) as contest:
        programs: dict[str, Command] = {DEFAULT: ["nnopt-run"], **forced, CONTROL: ["nnopt-run"]}
        contest.enter(models.locate(name), programs)
        if clean := models.CLEAN_EXPORTS.get(name):
            contest.enter(models.locate(clean), {CLEAN: ["nnopt-run"]})
        for index in range(args.rounds):
            if index == TRIAL_ROUNDS:
                dropped = hopeless(contest.entries, list(forced))
            remaining = [each for each in contest.entries if each not in dropped]
            contest.play_round(index, args.rounds, args.runs, remaining)
    return contest.entries, dropped


def times_table(name: str, entries: dict[str, Entry], dropped: Sequence[str]) -> str:
    best = fastest(entries, [each for each in forced_formats() if each not in dropped])
    notes = dict.fromkeys(dropped, f"dropped: over {MAX_SLOWDOWN}x the best")
    rows = [[name, "", "rounds", "latency ms", "default / this"]]
    for contestant, entry in entries.items():
        ratio = None if contestant == DEFAULT else entry.speedup_over(entries[DEFAULT])
        rows.append(
            [
                contestant,
                "best forced" if contestant == best else notes.get(contestant, ""),
                str(len(entry.rounds)),
                "FAILED" if entry.failure else f"{entry.latency_ms:.2f}",
                "-" if ratio is None else f"{ratio:.3f}",
            ]
        )
    return report.table(rows)


def compare_times(args: argparse.Namespace) -> bool:
    print(f"CPU: {host.cpu_name()}\nThreads: {args.threads}; runs per round: {args.runs}\n")
    failed = []
    for name in args.models:
        entries, dropped = time_model(name, args)
        print(times_table(name, entries, dropped), end="\n\n", flush=True)
        if any(entry.failure for entry in entries.values()):
            failed.append(name)
    print(TIMES_LEGEND)
    if failed:
        progress(f"failed on {', '.join(failed)}")
    return not failed


def solver_cost(program: Command, arguments: Command) -> int:
    remarks = run([*program, *arguments, "--explain"]).stderr
    # A cost of zero has no remark.
    return sum(map(int, re.findall(r"layout cost, in bytes transposed: (\d+)", remarks)))


def compare_costs(args: argparse.Namespace) -> None:
    programs: dict[str, Command] = {
        f"sm_70 {strategy}": ["nnopt-run", "--devices=gpu:sm_70", f"--strategy={strategy}"]
        for strategy in ("global", "per-op")
    }
    for strategy in ("global", "per-op"):
        programs[f"CPU {strategy}"] = ["nnopt-run", f"--strategy={strategy}"]
    programs |= forced_formats()
    rows = [["model", *programs]]
    for name in args.models:
        model = models.locate(name)
        progress(f"{name}: solving")
        with Contest(name, args.threads, Workload(args.batch)) as contest:
            arguments = contest.common_arguments(model)
            costs = [solver_cost(each, arguments) for each in programs.values()]
        rows.append([name, *(f"{cost:,}" for cost in costs)])
    print(report.table(rows, names=1), COSTS_LEGEND, sep="\n\n")


def benchmark(arguments: Sequence[str]) -> bool:
    """Returns whether nnopt ran every model in every format and got it right."""
    parser = argparse.ArgumentParser(prog="./dev bench layouts", description=__doc__)
    options.add_models(parser, default=["resnet18", "resnet50", "mobilenet-v2", "raw"])
    options.add_counts(parser, rounds=20, runs=5)
    parser.add_argument("--costs", action="store_true", help="print the solver's costs instead")
    args = parser.parse_intermixed_args(arguments)
    args.models = models.expand(args.models)
    if args.costs:
        compare_costs(args)
        return True
    return compare_times(args)
