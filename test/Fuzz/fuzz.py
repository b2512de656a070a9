"""Seeds and runs libFuzzer on nnopt's readers. Use it through `./dev fuzz`."""

import argparse
import io
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

TESTS = Path(__file__).resolve().parents[1]
STORED = TESTS / "Tools/Inputs/stored/1"
MAX_BYTES = 4096
REPORT_LINES = 60


def get_models():
    """ONNX's node tests, with their small inputs as constants, and the importer's tests."""
    for folder in Path(onnx.__file__).parent.glob("backend/test/data/node/*"):
        model = onnx.load(folder / "model.onnx")
        for i, info in enumerate(model.graph.input):
            path = folder / f"test_data_set_0/input_{i}.pb"
            if i > 0 and info.type.HasField("tensor_type") and path.stat().st_size < 100:
                tensor = onnx.load_tensor(path)
                tensor.name = info.name
                model.graph.initializer.append(tensor)
        yield model.SerializeToString()
    for path in TESTS.glob("Import/ONNX/*.onnxtxt"):
        files = re.split(r"^//--- .*", path.read_text(), flags=re.MULTILINE)[1:]
        for text in (re.sub(r"(?m)^ *//.*", "", file) for file in files):
            try:
                yield onnx.parser.parse_model(text).SerializeToString()
            except onnx.parser.ParseError:
                continue


def get_functions():
    """Each op of the lit tests, in a function of its own."""
    op = re.compile(r"^ *%\S+ = ((?:nn|dnnl)\.\w+.* : (.*))$", re.MULTILINE)
    for path in TESTS.rglob("*.mlir"):
        text = re.sub(r"//.*", "", path.read_text())
        for function in re.findall(r"^func\.func.*?^}", text, re.MULTILINE | re.DOTALL):
            if not re.search(r"\b(linalg|tosa|arith|scf|memref|tensor)\.\w", function):
                aliases = re.findall(r"^!\w+ = .*\n", text[: text.index(function)], re.MULTILINE)
                latest = {alias.split()[0]: alias for alias in aliases}
                yield ("".join(latest.values()) + function).encode()
        for body, types in op.findall(text):
            names = re.findall(r"%[\w#]+", body)
            # An op that gives one type has it for all its operands.
            tensors = itertools.cycle(re.findall(r"tensor<[^>]*>", types))
            arguments = dict(zip(names, tensors, strict=False))
            signature = ", ".join(f"{name}: {type}" for name, type in arguments.items())
            if "!" not in types:
                yield f"func.func @f({signature}) {{\n{body}\nreturn\n}}".encode()


def get_arrays():
    for dtype in "?", "u1", "<i2", ">i4", "i8", "u8", "f2", "<f4", ">f8":
        for shape in (), (0, 2), (3,), (2, 1, 3):
            file = io.BytesIO()
            np.save(file, np.asarray(np.full(shape, 7).astype(dtype), order="F"))
            yield file.getvalue()


def get_compiled_files():
    library = (STORED / "model.so").read_bytes()
    manifest = library[int.from_bytes(library[-32:-24], "little") : -32]
    return [library, manifest, (STORED / "model.weights").read_bytes()]


SEEDS = {
    "onnx": get_models,
    "ir": get_functions,
    "array": get_arrays,
    "compiled": get_compiled_files,
    "tuning": lambda: [(STORED / "tuning.json").read_bytes()],
}


def fuzz(reader, build, seconds):
    corpus = build / "fuzz" / reader
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = [seed for seed in SEEDS[reader]() if reader == "compiled" or len(seed) <= MAX_BYTES]
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [
        build / "bin/nnopt-fuzz",
        f"--reader={reader}",
        f"-max_total_time={seconds}",
        f"-max_len={max(MAX_BYTES, *map(len, seeds))}",
        "-timeout=20",
        "-rss_limit_mb=4096",
        "-print_final_stats=1",
        f"-artifact_prefix={corpus}-",
        corpus,
    ]
    with tempfile.TemporaryDirectory() as folder, open(f"{corpus}.log", "w") as log:
        for suffix in ".so", ".weights":
            shutil.copy(STORED / f"model{suffix}", f"{folder}/intact{suffix}")
        passed = subprocess.run(command, cwd=folder, stderr=log).returncode == 0
    text = Path(log.name).read_text(errors="replace")
    if not passed:
        print(*text.splitlines()[-REPORT_LINES:], sep="\n")
    runs = re.findall(r"number_of_executed_units: (\d+)", text)
    verdict = "no finding" if passed else f"FAILED, see {log.name}"
    print(f"{reader}: {''.join(runs)} inputs, {verdict}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description="Fuzzes nnopt's readers.")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    parser.add_argument("--reader", action="append", choices=SEEDS, help="by default, all")
    options = parser.parse_args()
    results = [fuzz(reader, options.build, options.seconds) for reader in options.reader or SEEDS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
