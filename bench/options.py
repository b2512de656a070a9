"""The command line that the benchmarks share."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import models


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def known_model(text: str) -> str:
    if text not in models.GROUPS and text not in models.RECIPES and not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"'{text}' is not a file, a model or a group; see --help")
    return text


def add_models(parser: argparse.ArgumentParser, default: Sequence[str]) -> None:
    """The result still holds groups, which `models.expand` replaces."""
    groups = "; ".join(f"{name} ({', '.join(each)})" for name, each in models.GROUPS.items())
    parser.add_argument(
        "models",
        nargs="*",
        type=known_model,
        default=default,
        metavar="MODEL",
        help=f"an .onnx file, or a group or model of these: {groups}. For a PyTorch model, "
        f"NAME-dynamo takes the newer exporter (default: {' '.join(default)})",
    )


def add_count(parser: argparse.ArgumentParser, flag: str, default: int, meaning: str) -> None:
    parser.add_argument(
        flag, type=positive, default=default, metavar="N", help=f"{meaning} (default: {default})"
    )


def _writable(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"cannot write {path}")
    return path


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", type=_writable, metavar="FILE", help="also save every measurement"
    )


def add_threads(parser: argparse.ArgumentParser) -> None:
    add_count(parser, "--threads", len(os.sched_getaffinity(0)), "threads for each contestant")


def add_counts(parser: argparse.ArgumentParser, rounds: int, runs: int) -> None:
    """`rounds` and `runs` are the defaults."""
    add_threads(parser)
    add_count(parser, "--batch", 1, "the size of a symbolic batch")
    add_count(parser, "--rounds", rounds, "processes for each contestant and model")
    add_count(parser, "--runs", runs, "timed runs in each process")
