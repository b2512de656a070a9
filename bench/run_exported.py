"""Runs a module that nnopt-translate --export-torch wrote. It needs only PyTorch and NumPy."""

import argparse
import importlib.util
from pathlib import Path

import numpy as np
import torch

INPUTS_FILE = "inputs.npz"


def load(script: Path) -> torch.nn.Module:
    spec = importlib.util.spec_from_file_location("exported", script)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Model()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("original", type=Path, help="is not read")
    parser.add_argument("--input", action="append", default=[], metavar="NAME=FILE")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--output-dir", type=Path, required=True)
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    inputs = [np.load(flag.rpartition("=")[2]) for flag in args.input]
    # gpu_models.py finds them there.
    np.savez(args.script.with_name(INPUTS_FILE), *inputs)
    results = load(args.script)(*map(torch.from_numpy, inputs))
    for index, result in enumerate(results if isinstance(results, tuple) else [results]):
        np.save(args.output_dir / f"output_{index}.npy", result.numpy())


if __name__ == "__main__":
    main()
