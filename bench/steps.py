"""Times a step of SmolLM2 with a long cache, beside reading its weights and that cache once."""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import host
import job_files
import numpy as np
import onnx
import options
import report
from job_measure import find_criterion
from job_results import DisqualifiedError
from numpy.typing import NDArray
from process import BenchError, nnopt_script, progress, run, script

LEGEND = """\
weights: at 16 bits for each tensor that such a type holds exactly, since a step need read no more.
reading: the best time in which the same threads read as many bytes from memory."""
# The constants of these operators are tables, of which a step reads one row.
LOOKUPS = {"Gather", "GatherBlockQuantized", "GroupQueryAttention"}


def count_bytes(weights: NDArray[Any]) -> int:
    if weights.dtype != np.float32:
        return weights.nbytes
    with np.errstate(over="ignore"):
        is_f16 = np.array_equal(weights.astype(np.float16), weights)
    is_bf16 = not (weights.view(np.uint32) & 0xFFFF).any()
    return weights.nbytes // 2 if is_f16 or is_bf16 else weights.nbytes


def survey(file: Path) -> tuple[int, dict[str, str]]:
    """Returns the bytes of the weights that a step reads, and the output for each cache."""
    graph = onnx.load(file).graph
    read = {name for node in graph.node if node.op_type not in LOOKUPS for name in node.input}
    size = sum(
        count_bytes(onnx.numpy_helper.to_array(tensor))
        for tensor in graph.initializer
        if tensor.name in read
    )
    caches = [each.name for each in graph.input if each.name.startswith("past_key_values")]
    return size, {name: name.replace("past_key_values", "present") for name in caches}


def save_reference(recipe: str, flags: list[str], scratch: str) -> Path:
    folder, file = Path(tempfile.mkdtemp(dir=scratch)), job_files.locate(recipe) / job_files.MODEL
    run(script("time_steps.py", "reference", file, *flags, "--output-dir", folder))
    return folder


def check(find_error: Callable[[Path], float], limit: float, actual: Path) -> None:
    try:
        error = find_error(actual)
    except DisqualifiedError as failure:
        raise BenchError(str(failure)) from failure
    if not error <= limit:
        raise BenchError(f"the logits have an error of {error:.1e}, above {limit:.1e}")


def benchmark(arguments: Sequence[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench steps", description=__doc__)
    parser.add_argument("job", nargs="?", choices=["llama", "llama-4bit"], default="llama")
    options.add_threads(parser)
    options.add_count(parser, "--tokens", 2000, "tokens in the cache at the first step")
    options.add_count(parser, "--rounds", 3, "processes")
    options.add_count(parser, "--runs", 30, "timed steps in each process")
    parser.add_argument("--no-donation", action="store_true", help="let each step copy its cache")
    args = parser.parse_args(arguments)

    file = job_files.locate(args.job) / job_files.MODEL
    weight_bytes, caches = survey(file)
    flags = [f"--{key}={getattr(args, key)}" for key in ("threads", "tokens", "runs")]
    donation = [] if args.no_donation else ["--donate", json.dumps(caches)]
    step_ms, reading_ms = [], []
    with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as scratch:
        actual = Path(tempfile.mkdtemp(dir=scratch))
        progress("computing the reference")
        criterion = find_criterion(args.job, partial(save_reference, flags=flags, scratch=scratch))
        for index in range(args.rounds):
            progress(f"round {index + 1} of {args.rounds}")
            command = nnopt_script("time_steps.py", "nnopt", file, *flags, "--output-dir", actual)
            answer = json.loads(run([*command, *donation]).stdout)
            check(*criterion, actual)
            size = weight_bytes + answer["cache_bytes"]
            step_ms.append(answer["step_ms"])
            reading_ms.append(size / host.read_bandwidth(args.threads, size) * 1e3)

    ratio = median(step / reading for step, reading in zip(step_ms, reading_ms, strict=True))
    rows = [
        ["threads", str(args.threads)],
        ["weights, MiB", report.mebibytes(weight_bytes)],
        ["cache, MiB", report.mebibytes(size - weight_bytes)],
        ["bandwidth, GB/s", f"{size / median(reading_ms) / 1e6:.1f}"],
        ["reading, ms", f"{median(reading_ms):.2f}"],
        ["step, ms", f"{median(step_ms):.2f}"],
        ["step over reading", report.show_ratio(ratio)],
    ]
    print(f"CPU: {host.cpu_name()}", report.table(rows, names=1), LEGEND, sep="\n\n")
    return True
