"""Exports a model from Hugging Face into a folder, as `optimum-cli export onnx` does."""

import argparse

from optimum.exporters.onnx import main_export


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "repository", "task", "folder":
        parser.add_argument(name)
    args = parser.parse_args()
    # Some checkpoints are stored in bf16. The benchmark checks the results itself.
    main_export(args.repository, args.folder, task=args.task, dtype="fp32", do_validation=False)


if __name__ == "__main__":
    main()
