"""Imports the packages that its arguments name, in order, and checks that nnopt stays itself."""

import importlib
import multiprocessing
import os
import sys

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
packages = {name: importlib.import_module(name) for name in sys.argv[1:]}
nnopt, torch = packages["nnopt"], packages["torch"]
x, expected = np.load("x.npy"), np.load("y.npy")


def check(result):
    np.testing.assert_allclose(result, expected, 0, 1e-4 * abs(expected).max())


def count_threads():
    return len(os.listdir("/proc/self/task"))


torch.set_num_threads(2)
torch.ones(1 << 20).exp()
session = packages["onnxruntime"].InferenceSession("m.onnx")
check(session.run(None, {session.get_inputs()[0].name: x})[0])

# If oneDNN had bound to PyTorch's OpenMP, both runtimes would start a team of this size.
before = count_threads()
model = nnopt.compile("m.onnx", threads=5)
check(model(torch.from_numpy(x)))
assert count_threads() - before == 4, count_threads() - before
assert torch.get_num_threads() == 2

halves = torch.from_numpy(x).bfloat16().transpose(2, 3)
np.testing.assert_array_equal(model(halves), model(halves.float().numpy()))


def run_inherited(_):
    return model(x)


with multiprocessing.get_context("fork").Pool(2) as pool:
    for result in pool.map_async(run_inherited, range(2)).get(300):
        check(result)
