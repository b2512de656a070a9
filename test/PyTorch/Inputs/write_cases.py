"""write_cases.py FOLDER FIRST COUNT: saves random graphs, with inputs and the reference's results.

It runs in the build environment, which has ONNX.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Differential"))
from comparison import compile_case
from generator import generate

from nnopt import _native

folder, first, count = Path(sys.argv[1]), *map(int, sys.argv[2:])
for seed in range(first, first + count):
    case = generate(seed, is_open=seed % 4 == 0)
    (own := folder / str(seed)).mkdir()
    case.write_model(own)
    inputs = list(case.inputs.values())
    np.savez(own / "inputs.npz", *inputs)
    reference = compile_case(case, _native.Level.REFERENCE)
    np.savez(own / "results.npz", *reference.call(inputs, lambda _, array: array.copy()))
