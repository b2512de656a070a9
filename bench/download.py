"""Copies a published ONNX file from Hugging Face."""

import argparse
import shutil

from huggingface_hub import hf_hub_download


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("file")
    parser.add_argument("output")
    args = parser.parse_args()
    shutil.copyfile(hf_hub_download(args.repository, args.file), args.output)


if __name__ == "__main__":
    main()
