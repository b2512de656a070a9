"""Lays models out for a GPU in f32 and f16, exports them to PyTorch, and checks them on the CPU."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import models
import options
from measure import TOLERANCE, Contest, Workload
from process import run, script

# On a GPU, and so here, each op rounds its result to f16.
TOLERANCES = {"f32": TOLERANCE, "f16": 2e-2}


def check(name: str, precision: str, folder: Path, args: argparse.Namespace) -> bool:
    model = original = models.locate(name)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="nnopt-bench-") as scratch,
        Contest(name, args.threads, Workload(args.batch)) as contest,
    ):
        imported, laid_out = Path(scratch, "imported.mlirbc"), Path(scratch, "laid-out.mlirbc")
        if precision == "f16":
            model = Path(scratch, "f16.onnx")
            run(script("convert.py", "f16", original, model))
        run(["nnopt-translate", "--import-onnx", model, "-o", imported])
        optimise = f"--nn-optimize=devices={args.device}"
        run(["nnopt-opt", imported, optimise, "--emit-bytecode", "-o", laid_out])
        run(["nnopt-translate", "--export-torch", laid_out, "-o", folder / "model.py"])
        program = script("run_exported.py", folder / "model.py")
        contest.enter(original, {precision: program}, tolerance=TOLERANCES[precision])
    entry = contest.entries[precision]
    verdict = f"FAILED: {entry.failure}" if entry.failure else f"error {entry.error:.0e}"
    print(f"{name:24} {precision}  {verdict}", flush=True)
    return not entry.failure


def benchmark(arguments: Sequence[str]) -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench torch-export", description=__doc__)
    options.add_models(parser, default=["cnns", "transformers", "raw"])
    options.add_threads(parser)
    options.add_count(parser, "--batch", 1, "the size of a symbolic batch")
    parser.add_argument("--device", default="gpu:sm_90", help="(default: %(default)s)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for gpu_models.py")
    args = parser.parse_intermixed_args(arguments)
    verdicts = []
    for name in models.expand(args.models):
        for precision in TOLERANCES:
            with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as temporary:
                folder = Path(args.keep or temporary, Path(name).name, precision)
                verdicts.append(check(name, precision, folder, args))
    return all(verdicts)
