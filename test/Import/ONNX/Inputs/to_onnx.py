"""Turns each NAME.onnxtxt in a folder into NAME.onnx, without checking it."""

import sys
from pathlib import Path

import onnx.parser

for source in Path(sys.argv[1]).glob("*.onnxtxt"):
    # ONNX's comments start with '#', and FileCheck's lines here with '//'.
    lines = source.read_text().splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith("//"))
    model = onnx.parser.parse_model(text)
    source.with_suffix(".onnx").write_bytes(model.SerializeToString())
