"""Times nnopt with each of its optimisations switched off in turn."""

import argparse
from collections.abc import Sequence
from statistics import geometric_mean

import models
import options
import report
from measure import Contest, Workload
from process import BenchError, Command

DEFAULT = "default"
PROGRAMS: dict[str, Command] = {
    DEFAULT: ["nnopt-run"],
    **{
        name: ["nnopt-run", f"--disable={name}"]
        for name in ("winograd", "strassen", "concat-in-place", "prologues", "depthwise-blocks")
    },
    **{
        names[0]: ["nnopt-run", *(f"--disable=native.{name}" for name in names)]
        for names in (["pooling"], ["attention"], ["layer_normalization", "rms_normalization"])
    },
    "native-kernels": ["nnopt-run", "--kernels=onednn"],
}
LEGEND = "Latency without the optimisation, over that with it: the median of the rounds' ratios."


def time_model(name: str, args: argparse.Namespace) -> list[float]:
    programs = {each: PROGRAMS[each] for each in (DEFAULT, *args.only)}
    with Contest(name, args.threads, Workload(args.batch)) as contest:
        contest.enter(models.locate(name), programs)
        for index in range(args.rounds):
            contest.play_round(index, args.rounds, args.runs, programs)
    default, *others = contest.entries.values()
    gains = [gain for other in others if (gain := default.speedup_over(other))]
    if len(gains) < len(others):
        raise BenchError(f"failed on {name}")
    return gains


def benchmark(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./dev bench techniques", description=__doc__)
    options.add_models(parser, default=["cnns"])
    options.add_counts(parser, rounds=6, runs=10)
    names = list(PROGRAMS)[1:]
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="default: all")
    args = parser.parse_intermixed_args(arguments)
    gains = {name: time_model(name, args) for name in models.expand(args.models)}
    gains["geometric mean"] = [geometric_mean(each) for each in zip(*gains.values(), strict=True)]
    rows = [[name, *(f"{gain:.2f}x" for gain in each)] for name, each in gains.items()]
    print(report.table([["model", *args.only], *rows], names=1), LEGEND, sep="\n\n")
