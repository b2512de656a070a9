"""Times how soon a new process has a model ready, with and without the compile cache."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from importlib.metadata import version
from statistics import median

import host
import models
import options
import report
from process import nnopt_script, progress, run, script

LEGEND = "Each figure is a median in ms. The model's file is in the system's cache."


def benchmark(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="./dev bench start", description=__doc__)
    options.add_models(parser, default=["minilm-l6", "resnet50"])
    options.add_count(parser, "--rounds", 7, "processes for each contestant and model")
    args = parser.parse_intermixed_args(arguments)

    rows = [["model", "contestant", "import", "session", "first run", "total"]]
    for name in models.expand(args.models):
        file = models.locate(name)
        progress(f"timing {name}")
        with tempfile.TemporaryDirectory(prefix="nnopt-bench-") as cache:
            ours = nnopt_script("time_start.py", "nnopt", file)
            commands = {
                "ONNX Runtime": script("time_start.py", "onnxruntime", file),
                "nnopt": ours,
                "nnopt, cached": [*ours, "--cache-dir", cache],
            }
            run(commands["nnopt, cached"])
            rounds = [
                [json.loads(run(command).stdout) for command in commands.values()]
                for _ in range(args.rounds)
            ]
        for contestant, times in zip(commands, zip(*rounds, strict=True), strict=True):
            columns = [*zip(*times, strict=True), map(sum, times)]
            rows.append([name, contestant, *(f"{median(each) * 1e3:.0f}" for each in columns)])
    header = f"CPU: {host.cpu_name()}\nONNX Runtime {version('onnxruntime')}"
    print(header, report.table(rows, names=2), LEGEND, sep="\n\n")
