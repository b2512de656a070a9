"""Fills SmolLM2's cache and times steps of one token. Prints their median as JSON."""

import argparse
import json
from functools import partial
from pathlib import Path
from statistics import median

import engines
import numpy as np
from job_calls import Decoder
from job_table import SMOLLM2_HEADS
from peer import timed

# A whole prompt's logits would take as much memory as the weights.
CHUNK = 250


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=engines.ENGINES)
    parser.add_argument("model", type=Path)
    for flag in "--threads", "--tokens", "--runs":
        parser.add_argument(flag, type=int, required=True)
    parser.add_argument("--donate", type=json.loads, help="the output for each input, as JSON")
    parser.add_argument("--output-dir", type=Path, required=True)
    args = parser.parse_args()

    options = {"donate": args.donate} if args.donate else {}
    model = engines.loader(args.engine, args.threads)(args.model, **options)
    decoder, rng = Decoder(model, SMOLLM2_HEADS), np.random.default_rng(0)
    while decoder.length < args.tokens:
        decoder.extend(rng, min(CHUNK, args.tokens - decoder.length))
    cache_bytes = sum(array.nbytes for array in decoder.cache.values())

    steps = [timed(partial(decoder.extend, rng, 1)) for _ in range(args.runs)]
    for index, (logits, _) in enumerate(steps):
        np.save(args.output_dir / f"step_{index:03}.npy", logits)
    print(json.dumps({"step_ms": median(ms for _, ms in steps), "cache_bytes": cache_bytes}))


if __name__ == "__main__":
    main()
