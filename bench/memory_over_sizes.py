"""Checks that resident memory stays flat while one model runs at ever new sizes."""

import argparse
import itertools
import math
import random
import sys

import numpy as np
from memory import SAMPLES, build_network, stays_flat
from options import add_count

import nnopt

# It is small, so that the time goes to binding sizes. Each kind of kernel gets an open size.
NETWORK = """
<ir_version: 10, opset_import: ["" : 22]>
hybrid (float[1,3,height,width] image) => (float[1,tokens,16] features) {
    convolved = Conv<pads=[1,1,1,1]>(image, filters)
    rectified = Relu(convolved)
    enlarged = ConvTranspose<strides=[2,2]>(rectified, upsampling)
    pooled = MaxPool<kernel_shape=[8,8], strides=[8,8]>(enlarged)
    waves = Sin(pooled)
    shape = Constant<value_ints=[1,16,-1]>()
    keys = Reshape(waves, shape)
    values = Transpose<perm=[0,2,1]>(keys)
    queries = MatMul(values, projection)
    scores = MatMul(queries, keys)
    shares = Softmax(scores)
    mixed = MatMul(shares, values)
    features = LayerNormalization(mixed, scale)
}
"""
WEIGHTS = {
    "filters": (16, 3, 3, 3),
    "upsampling": (16, 16, 2, 2),
    "projection": (16, 16),
    "scale": (16,),
}
MIN_SIDE = 4


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench sizes", description=__doc__)
    add_count(parser, "--sizes", 10_000, "different sizes, after a warm-up on a tenth as many")
    add_count(parser, "--threads", 2, "threads of each run")
    args = parser.parse_args()

    needed = (SAMPLES + 1) * math.ceil(args.sizes / SAMPLES)
    sides = range(MIN_SIDE, MIN_SIDE + math.isqrt(needed) + 1)
    sizes = list(itertools.product(sides, sides))
    # The largest comes first, so that buffers which only grow do not look like a leak.
    largest = sizes.pop()
    random.Random(0).shuffle(sizes)
    remaining = iter([largest, *sizes])

    model = nnopt.compile(build_network(NETWORK, WEIGHTS), threads=args.threads)

    def run_at_new_size() -> None:
        model(np.ones((1, 3, *next(remaining)), np.float32))

    return 0 if stays_flat("sizes", args.sizes, run_at_new_size) else 1


if __name__ == "__main__":
    sys.exit(main())
