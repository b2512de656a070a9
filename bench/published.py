"""Models of kinds that no job has, and a few calls of each at changing sizes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from engines import Model
from job_calls import Results
from job_table import Job
from numpy.random import Generator

Shape = tuple[int, ...]


def on_noise(rng: Generator, model: Model, calls: Sequence[Sequence[Shape]]) -> Results:
    """Each call has a shape for each input."""
    for shapes in calls:
        arrays = [0.3 * rng.standard_normal(shape, np.float32) for shape in shapes]
        yield from model.run(dict(zip(model.inputs, arrays, strict=True)))


def _noise(*calls: Sequence[Shape]) -> Job:
    return Job(partial(on_noise, calls=calls))


def identify_files(rng: Generator, model: Model) -> Results:
    for batch in 1, 3:
        yield from model.run({"bytes": rng.integers(32, 127, (batch, 2048), np.int32)})


def detect_voice(rng: Generator, model: Model) -> Results:
    for batch, rate, samples in (1, 16_000, 576), (3, 16_000, 576), (2, 8000, 288):
        state = np.zeros((2, batch, 128), np.float32)
        for _ in range(3):
            chunk = 0.1 * rng.standard_normal((batch, samples), np.float32)
            chance, state = model.run({"input": chunk, "state": state, "sr": np.array(rate)})
            yield from (chance, state)


def mark_arabic(rng: Generator, model: Model) -> Results:
    for lengths in [17], [12, 31, 5]:
        letters = rng.integers(1, 30, (len(lengths), max(lengths)))
        feed = {"char_inputs": letters, "diac_inputs": np.zeros_like(letters)}
        yield from model.run(feed | {"input_lengths": np.array(lengths)})


def mark_hebrew(rng: Generator, model: Model) -> Results:
    """The letter 0 is padding."""
    for shape in (1, 17), (3, 40):
        yield from model.run({"input_1": rng.integers(0, 30, shape).astype(np.float32)})


def speak(rng: Generator, model: Model) -> Results:
    style = 0.1 * rng.standard_normal((1, 256), np.float32)
    for count, speed in (8, 1.0), (15, 1.2):
        phonemes = np.pad(rng.integers(43, 69, count), 1)[None]
        feed = {"input_ids": phonemes, "style": style, "speed": np.array([speed], np.float32)}
        yield from model.run(feed)


def translate(rng: Generator, encoder: Model, decoder: Model) -> Results:
    for batch, length in (1, 9), (2, 21):
        mask = np.ones((batch, length), np.int64)
        mask[1:, length // 2 :] = 0
        words = rng.integers(100, 30_000, mask.shape)
        (source,) = encoder.run({"input_ids": words, "attention_mask": mask})
        yield source
        empty = np.zeros((batch, 8, 0, 64), np.float32)
        cache = {name: empty for name in decoder.inputs if name.startswith("past_")}
        for step in range(4):
            feed = {
                "input_ids": rng.integers(100, 30_000, (batch, 1)),
                "encoder_hidden_states": source,
                "encoder_attention_mask": mask,
                "use_cache_branch": np.array([step > 0]),
                **cache,
            }
            logits, *results = decoder.run({name: feed[name] for name in decoder.inputs})
            # Only the first step computes the keys and values of the source.
            pairs = zip(list(cache), results, strict=True)
            cache.update((name, each) for name, each in pairs if not step or ".decoder." in name)
            yield logits


_STATE = (1, 1, 128)

MODELS = {
    "kokoro-no-phases": Job(speak),
    "detr": _noise([(1, 3, 200, 264)], [(2, 3, 161, 130)]),
    "mask-rcnn": _noise([(1, 3, 200, 260)], [(1, 3, 301, 187)]),
    "raft": _noise([(1, 6, 128, 160)], [(2, 6, 144, 128)]),
    "t5": Job(translate, files=("encoder_model.onnx", "decoder_model_merged.onnx")),
    "text-direction": _noise([(1, 3, 48, 192)], [(3, 3, 48, 101)]),
    "magika": Job(identify_files),
    "basic-pitch": _noise([(1, 43844, 1)], [(2, 43844, 1)]),
    "silero-batched": _noise([(1, 576), _STATE, _STATE], [(37, 576), _STATE, _STATE]),
    "silero-v5": Job(detect_voice),
    "tashkeel": Job(mark_arabic),
    "nakdimon": Job(mark_hebrew),
    "smart-turn": _noise([(1, 80, 800)], [(2, 80, 800)]),
    "aecmos": _noise([(1, 3, 100, 160), (4, 1, 64)], [(1, 3, 171, 160), (4, 1, 64)]),
    "dnsmos": _noise([(1, 144160)], [(2, 144160)]),
    "plcmos": _noise([(1, 1, 100, 257), (1, 64)], [(1, 1, 171, 257), (1, 64)]),
}
