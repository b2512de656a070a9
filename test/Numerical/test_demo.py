"""The script behind `./dev demo`."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import onnx.parser

DEMO = Path(__file__).parents[2] / "examples" / "demo" / "demo.py"


def run_demo(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "OMP_WAIT_POLICY": "passive"}
    return subprocess.run(
        [sys.executable, DEMO, *arguments], capture_output=True, text=True, env=environment
    )


def read_report(result: subprocess.CompletedProcess[str]) -> list[list[str]]:
    assert result.returncode == 0, result.stderr
    return [line.split() for line in result.stdout.splitlines()]


def test_bundled_model() -> None:
    rows = read_report(run_demo())
    assert ["nn.batch_norm", "20", "0"] in rows
    assert ["nn.fused_conv", "0", "20"] in rows
    assert any(row[:2] == ["latency", "(ms)"] for row in rows)
    assert 0 < float(rows[-1][-1]) < 1e-4


def test_own_model_with_a_symbolic_dimension(tmp_path: Path) -> None:
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        test (float[N, 4] x) => (float[N, 4] y) {
            copy = Identity(x)
            y = Relu(copy)
        }""")
    onnx.save(model, tmp_path / "own.onnx")
    rows = read_report(run_demo(tmp_path / "own.onnx", "--input-shape", "x=3x4"))
    assert ["all", "ops", "2", "1"] in rows
    assert float(rows[-1][-1]) == 0


def test_failure_shows_the_tools_message(tmp_path: Path) -> None:
    result = run_demo(tmp_path / "absent.onnx")
    assert result.returncode == 1
    assert "absent.onnx" in result.stderr
    assert "Traceback" not in result.stderr
