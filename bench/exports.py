"""Exports models with --optimize, and checks each in ONNX Runtime and OpenVINO.

Counts the nodes beside those that onnxslim and onnxsim leave, and times the export beside its
original in ONNX Runtime.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import job_files
import models
import onnx
import options
import report
from job_table import JOBS
from measure import TOLERANCE
from process import BenchError, progress, run, script
from published import MODELS

SIMPLIFIERS = ("onnxslim", "onnxsim")
# On a model that amplifies rounding, how much further off the export may be than the original is
# when it runs in another way.
MARGIN = 2.0
LEGEND = """\
Nodes are counted in all graphs, without Constant nodes. A simplifier that failed has a dash.
time: the export's over the original's, in ONNX Runtime.
errors: relative L2 against the original, with a dash where OpenVINO cannot run that."""


@dataclass(frozen=True)
class Result:
    name: str
    original: Counter[str]
    exported: Counter[str]
    simplified: dict[str, int | None]
    size_ratio: float
    found: dict[str, float]

    @property
    def passed(self) -> bool:
        found = self.found
        noise = max(found["noise"], found.get("openvino_noise", 0))
        return found["onnxruntime"] <= max(TOLERANCE, MARGIN * found["noise"]) and (
            found["openvino"] or 0
        ) <= max(TOLERANCE, MARGIN * noise)

    @property
    def node_ratio(self) -> float:
        """A user would keep the original if both simplifiers failed."""
        counts = [each for each in self.simplified.values() if each] or [self.original.total()]
        return self.exported.total() / min(counts)


def count_operators(files: Sequence[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    graphs = [onnx.load(file, load_external_data=False).graph for file in files]
    for graph in graphs:
        counts.update(node.op_type for node in graph.node if node.op_type != "Constant")
        graphs += [each.g for node in graph.node for each in node.attribute if each.HasField("g")]
    return counts


def count_simplified(tool: str, files: Sequence[Path]) -> int | None:
    program = models.environment("requirements-simplifiers.txt").with_name(tool)
    with tempfile.TemporaryDirectory(prefix="nnopt-simplified-") as folder:
        outputs = [Path(folder) / file.name for file in files]
        try:
            for file, output in zip(files, outputs, strict=True):
                run([program, file, output])
            return count_operators(outputs).total()
        except (BenchError, OSError):
            return None


def locate(name: str) -> tuple[list[Path], list[str]]:
    """Returns the files, and the flags that name their job."""
    if job := (JOBS | MODELS).get(name):
        folder = job_files.locate(job.recipe or name)
        flags = ["--job", name]
        if job.original:
            flags += ["--f32", *(str(job_files.locate(job.original[0]) / x) for x in job.files)]
        return [folder / file for file in job.files], flags
    return [models.locate(name)], []


def measure(name: str, args: argparse.Namespace) -> Result:
    files, flags = locate(name)
    flags += [f"--{each}={getattr(args, each)}" for each in ("calls", "rounds", "threads")]
    flags += [] if args.no_openvino else ["--openvino"]
    with tempfile.TemporaryDirectory(prefix="nnopt-export-") as folder:
        exports, sizes = [Path(folder) / file.name for file in files], []
        for file, export in zip(files, exports, strict=True):
            printed = run(["nnopt-translate", "--export-onnx", "--optimize", file, "-o", export])
            sizes.append([int(each) for each in printed.stdout.split()[-2:]])
            try:
                onnx.checker.check_model(export, full_check=True)
            except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
                raise BenchError(f"onnx.checker refuses the export: {error}") from error
        trial = run(script("round_trip.py", *flags, "--originals", *files, "--exports", *exports))
        exported = count_operators(exports)
    simplified = {
        tool: None if args.no_simplifiers else count_simplified(tool, files) for tool in SIMPLIFIERS
    }
    before, after = map(sum, zip(*sizes, strict=True))
    found = json.loads(trial.stdout)
    return Result(
        Path(name).name, count_operators(files), exported, simplified, after / before, found
    )


def as_row(result: Result) -> list[str]:
    errors = (result.found[engine] for engine in ("onnxruntime", "openvino"))
    return [
        result.name,
        str(result.original.total()),
        *(str(count or "-") for count in result.simplified.values()),
        str(result.exported.total()),
        f"{result.original['Transpose']} to {result.exported['Transpose']}",
        f"{result.size_ratio:.2f}",
        f"{result.found['time']:.2f}",
        *("-" if error is None else f"{error:.0e}" for error in errors),
    ]


def benchmark(arguments: Sequence[str]) -> bool:
    """Returns whether every export is valid, and gives the original's results."""
    parser = argparse.ArgumentParser(prog="./dev bench export", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=["cnns", "transformers", "held-out", "raw", *JOBS, *MODELS],
        metavar="MODEL",
        help="as ./dev bench, ./dev bench jobs or ./dev published names it (default: most)",
    )
    options.add_threads(parser)
    options.add_count(parser, "--calls", 3, "calls of a job")
    options.add_count(parser, "--rounds", 5, "sessions of each file to time")
    parser.add_argument("--no-simplifiers", action="store_true", help="count only nnopt's nodes")
    parser.add_argument("--no-openvino", action="store_true", help="check only in ONNX Runtime")
    args = parser.parse_intermixed_args(arguments)

    results, failed = [], []
    for name in models.expand(args.names):
        try:
            results.append(measure(name, args))
            progress("  ".join(as_row(results[-1])))
        except BenchError as error:
            progress(f"{name}: {error}")
            failed.append(name)
    failed += [result.name for result in results if not result.passed]
    if results:
        head = ["model", "nodes", *SIMPLIFIERS, "nnopt", "transposes", "size", "time"]
        rows = [[*head, "ONNX Runtime", "OpenVINO"], *map(as_row, results)]
        nodes = geometric_mean(result.node_ratio for result in results)
        seconds = geometric_mean(result.found["time"] for result in results)
        print(report.table(rows, names=1), LEGEND, sep="\n\n")
        print(f"Geometric means: {nodes:.2f} of the better simplifier's nodes; time {seconds:.2f}")
    if failed:
        progress(f"failed on {', '.join(failed)}")
    return not failed
