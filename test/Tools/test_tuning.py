"""--tune and its file."""

import json
import subprocess

import pytest

# A filter of one sign would get no Winograd kernel.
FILTER = [[[[0.125, -0.25, 0.125]] * 3] * 16] * 16
MODEL = f"""
func.func @main(%x: tensor<1x16x12x12xf32>) -> tensor<1x16x10x10xf32> {{
  %w = nn.constant dense<{FILTER}> : tensor<16x16x3x3xf32>
  %y = nn.conv<NCHW> %x, %w
    : (tensor<1x16x12x12xf32>, tensor<16x16x3x3xf32>) -> tensor<1x16x10x10xf32>
  return %y : tensor<1x16x10x10xf32>
}}
"""
LAYER = "f32 1x16x12x12 * 16x16x3x3 strides=1,1 dilations=1,1 pads=0,0,0,0"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "model.mlir").write_text(MODEL)

    def launch(*flags, threads=1):
        command = ["nnopt-run", "model.mlir", f"--threads={threads}", *flags]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)

    return launch


def test_times_are_saved_reused_and_obeyed(run, tmp_path):
    first = run("--tune")
    assert first.returncode == 0, first.stderr
    path = tmp_path / "model.mlir.tuning.json"
    saved = json.loads(path.read_text())
    times = saved["microseconds"][LAYER]
    assert saved["version"] == 1
    assert {"NCHW", "NHWC", "direct", "winograd_2x6"} <= set(times)
    assert f"{len(times)} of {len(times)} new times" in first.stderr

    assert "0 of 0 new times" in run("--tune").stderr
    assert json.loads(path.read_text()) == saved
    assert "1 threads" in run("--tune", threads=2).stderr

    times.update(dict.fromkeys(times, 1000), winograd_2x6=1)
    # As an editor on Windows would save it.
    path.write_text(json.dumps(saved, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert "winograd_2x6" in run(f"--tuning={path}", "--profile").stdout
    strict = run(f"--tuning={path}", "--profile", "--strict-math")
    assert strict.returncode == 0 and "winograd" not in strict.stdout


FIELDS = '"version": 1, "cpu": "any", "threads": '


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "not a tuning file"),
        ("[]", "expected object"),
        ("{}", "version"),
        ('{"version": 2}', "version 1, not 2"),
        ("[" * 100_000, "nests"),
        ("{" + FIELDS + '0, "microseconds": {}}', "threads"),
        ("{" + FIELDS + '1, "microseconds": {"a": {"b": "c"}}}', "expected number"),
        ("{" + FIELDS + '1, "microseconds": {"a": {"b": -1}}}', "negative"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named_and_left_alone(run, tmp_path, text, cause):
    path = tmp_path / "bad.json"
    path.write_text(text)
    for flags in ([], ["--tune"]):
        result = run("--tuning=bad.json", *flags)
        assert result.returncode == 1
        assert "bad.json" in result.stderr and cause in result.stderr
    assert path.read_text() == text


def test_an_unknown_technique_lists_the_known_ones(run):
    result = run("--disable=magic")
    assert result.returncode == 1 and "concat-in-place" in result.stderr
