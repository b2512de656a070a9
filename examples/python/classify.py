"""Prints the likeliest classes for each image: classify.py MODEL.onnx IMAGES.npy"""

import sys

import numpy as np

import nnopt


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model = nnopt.compile(sys.argv[1])
    images = np.load(sys.argv[2])
    for number, scores in enumerate(model(images)):
        print(f"image {number}:", *np.argsort(scores)[::-1][:5])

    slowest = max(model.profile(images), key=lambda layer: layer.seconds)
    print(f"slowest layer: {slowest.op} {slowest.shapes}, {slowest.seconds * 1e3:.3f} ms")


if __name__ == "__main__":
    main()
