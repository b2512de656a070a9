"""The command line that the benchmarks share."""

import argparse
import os
from pathlib import Path

import models


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def known_model(text: str) -> str:
    if text not in models.RECIPES and not Path(text).is_file():
        names = ", ".join(models.RECIPES)
        raise argparse.ArgumentTypeError(f"'{text}' is neither a file nor one of {names}")
    return text


def add_common(parser: argparse.ArgumentParser, rounds: int, runs: int) -> None:
    """`rounds` and `runs` are the defaults."""
    others = [name for name in models.RECIPES if name not in models.DEFAULT]
    parser.add_argument(
        "models",
        nargs="*",
        type=known_model,
        default=models.DEFAULT,
        metavar="MODEL",
        help=f"an .onnx file, {', '.join(others)}, or one of {', '.join(models.DEFAULT)} "
        "(default: all of the last group)",
    )
    for flag, default, meaning in (
        ("--threads", len(os.sched_getaffinity(0)), "threads for each contestant"),
        ("--rounds", rounds, "processes for each contestant and model"),
        ("--runs", runs, "timed runs in each process"),
    ):
        parser.add_argument(
            flag,
            type=positive,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default})",
        )
