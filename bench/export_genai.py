"""Builds a language model with 4-bit weights for the CPU, with onnxruntime-genai's builder."""

import argparse
import runpy
import sys
import tempfile

from huggingface_hub import snapshot_download
from peer import import_runtime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("folder")
    args = parser.parse_args()

    # Given a name in place of a folder, the builder wants an account.
    source = snapshot_download(args.repository, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    # The builder would load the system's C++ library, which may be too old for conda's ONNX.
    import_runtime("onnx")
    with tempfile.TemporaryDirectory() as scratch:
        sys.argv[1:] = ["--input", source, "--output", args.folder, "--cache_dir", scratch]
        sys.argv += ["--precision", "int4", "--execution_provider", "cpu"]
        runpy.run_module("onnxruntime_genai.models.builder", run_name="__main__")


if __name__ == "__main__":
    main()
