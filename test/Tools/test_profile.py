"""nnopt-run's profile, and its errors during a run."""

import json
import subprocess

import numpy as np
import onnx
import pytest

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
g (float[64,32] table, int64[4096] indices, float[32,16] w) => (float[4096,16] y) {
  rows = Gather(table, indices)
  y = MatMul(rows, w)
}
"""
NAME = 'look "up" <b>\\é'
MODES = [[], ["-O0"], ["--reference"]]


@pytest.fixture
def run(tmp_path):
    model = onnx.parser.parse_model(GRAPH)
    model.graph.node[0].name = NAME
    onnx.save(model, tmp_path / "m.onnx")

    def call(*flags, last_index=0):
        indices = np.zeros(4096, np.int64)
        indices[-1] = last_index
        inputs = [np.ones((64, 32), np.float32), indices, np.ones((32, 16), np.float32)]
        command = ["nnopt-run", "m.onnx", "--threads=2", *flags]
        for i, array in enumerate(inputs):
            np.save(tmp_path / f"{i}.npy", array)
            command.append(f"--input={i}.npy")
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    return call


@pytest.mark.parametrize("mode", MODES)
def test_table_is_sorted_and_adds_up(run, mode):
    result = run("--profile", *mode)
    assert result.returncode == 0, result.stderr
    _, *rows, total = result.stdout.splitlines()
    times = [float(row.split()[0]) for row in rows]
    assert times == sorted(times, reverse=True)
    assert float(total.split()[0]) == pytest.approx(sum(times), abs=0.001 * len(rows))
    assert f"total of {len(rows)} layers, 0.004 GFLOP" in total
    assert any(NAME in row and "linalg.generic" in row for row in rows)


def test_table_says_what_each_layer_could_save(run):
    _, *rows, total = run("--profile").stdout.splitlines()
    spares = []
    for row in rows:
        time, _, _, _, share, bound, spare = row.split()[:7]
        assert bound in ("FMA", "memory")
        rest = max(1 - float(share.rstrip("%")) / 100, 0)
        assert float(spare) == pytest.approx(float(time) * rest, abs=0.002 + float(time) / 100)
        spares.append(float(spare))
    assert float(total.split()[5]) == pytest.approx(sum(spares), abs=0.001 * len(rows))
    # A gather does no arithmetic.
    assert all(" memory " in row for row in rows if NAME in row)


def test_trace_has_the_layers_in_order(run, tmp_path):
    result = run("--trace=trace.json", "--bench=2", "--json")
    assert len(json.loads(result.stdout)["run_ms"]) == 2
    *_, gather, matmul = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert gather["args"]["nodes"] == [NAME]
    assert gather["dur"] > 0 and gather["args"]["limit_us"] > 0
    assert matmul["ts"] == pytest.approx(gather["ts"] + gather["dur"])
    assert matmul["args"]["flops"] == 2 * 4096 * 32 * 16
    assert matmul["args"]["bytes"] == 4 * (4096 * 32 + 32 * 16 + 4096 * 16)
    op, *implementation = matmul["args"]["kernel"].split()
    assert op.startswith(("dnnl.", "native.")) and implementation


def test_trace_that_cannot_be_written(run):
    result = run("--trace=missing/trace.json")
    assert result.returncode == 1
    assert "missing/trace.json" in result.stderr


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("index", [64, -65, 2**62])
def test_index_out_of_range(run, tmp_path, mode, index):
    result = run("--output-dir=out", *mode, last_index=index)
    assert result.returncode == 1
    assert all(part in result.stderr for part in ("m.onnx", NAME, "out of range")), result.stderr
    assert not (tmp_path / "out").exists()
