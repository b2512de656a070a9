"""What a user's program does with each kind of model.

Each function makes one pass of calls on seeded data, and yields the results that are checked.
Inputs are made one at a time, so that they add little to the process's memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from engines import Array, Model
from numpy.random import Generator

Results = Iterator[Array]

SAMPLE_RATE = 16_000
# Ordinary words, in each of the vocabularies.
WORDS = (1000, 30_000)


def _between(rng: Generator, low: int, high: int, step: int = 1) -> int:
    return step * int(rng.integers(low // step, high // step, endpoint=True))


def _noise(rng: Generator, *shape: int) -> Array:
    return rng.standard_normal(shape, np.float32)


def _words(rng: Generator, *shape: int) -> Array:
    return rng.integers(*WORDS, shape)


def _run(model: Model, array: Array) -> Results:
    yield from model.run({model.inputs[0]: array})


def embed(rng: Generator, model: Model, calls: int = 100, batch: int = 1) -> Results:
    """Sentences have 4 to 128 tokens, with a median of 25. A batch is padded to its longest."""
    for _ in range(calls):
        lengths = rng.lognormal(np.log(25), 0.6, batch).round().clip(4, 128)
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        words = _words(rng, *mask.shape) * mask
        feed = {"input_ids": words, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
        yield from model.run(feed)


def _print(rng: Generator, height: int, width: int) -> Array:
    """Lines of black marks on white. On plain noise, a text detector answers only zeros."""
    marks = rng.random((height // 2, width // 2)) < 0.4
    marks[np.arange(height // 2) % 24 < 12] = False
    marks[:, np.arange(width // 2) % 8 < 2] = False
    page = np.where(marks, np.float32(-1), np.float32(1)).repeat(2, 0).repeat(2, 1)
    return np.stack([page] * 3)


def detect_text(rng: Generator, model: Model) -> Results:
    for _ in range(10):
        height, width = (_between(rng, 320, 640, step=32) for _ in range(2))
        yield from _run(model, _print(rng, height, width)[None])


def read_text(rng: Generator, model: Model) -> Results:
    for _ in range(20):
        lines, width = _between(rng, 1, 4), _between(rng, 160, 640, step=2)
        yield from _run(model, np.stack([_print(rng, 48, width) for _ in range(lines)]))


def see(rng: Generator, model: Model, calls: int, sides: tuple[int, int], step: int = 1) -> Results:
    for _ in range(calls):
        height, width = (_between(rng, *sides, step) for _ in range(2))
        yield from _run(model, _noise(rng, 1, 3, height, width))


def hear(rng: Generator, model: Model) -> Results:
    for _ in range(4):
        yield from _run(model, _noise(rng, 1, _between(rng, SAMPLE_RATE, 3 * SAMPLE_RATE)))


@dataclass
class Decoder:
    """A language model, and its cache of keys and values."""

    model: Model
    heads: int
    head_size: int = 64

    def __post_init__(self) -> None:
        empty = np.zeros((1, self.heads, 0, self.head_size), np.float32)
        self.cache = {name: empty for name in self.model.inputs if name.startswith("past_")}
        self.length = 0

    def extend(self, rng: Generator, count: int) -> Array:
        """Returns the logits. The tokens are seeded, not chosen, so all engines get the same."""
        positions = np.arange(self.length, self.length + count)[None]
        self.length += count
        feed = {
            "input_ids": _words(rng, 1, count),
            "attention_mask": np.ones((1, self.length), np.int64),
            "position_ids": positions,
            **self.cache,
        }
        logits, *cache = self.model.run({name: feed[name] for name in self.model.inputs})
        self.cache = dict(zip(self.cache, cache, strict=True))
        return logits


def generate(rng: Generator, model: Model, heads: int) -> Results:
    decoder = Decoder(model, heads)
    for count in [_between(rng, 40, 120), *[1] * 31]:
        yield decoder.extend(rng, count)


def transcribe(rng: Generator, encoder: Model, decoder: Model) -> Results:
    (audio,) = encoder.run({"input_features": 0.3 * _noise(rng, 1, 80, 3000)})
    yield audio
    empty = np.zeros((1, 6, 0, 64), np.float32)
    cache = {name: empty for name in decoder.inputs if name.startswith("past_")}
    for step in range(24):
        feed = {
            "input_ids": _words(rng, 1, 1 if step else 4),
            "encoder_hidden_states": audio,
            "use_cache_branch": np.array([step > 0]),
            "cache_position": np.array([3 + step]) if step else np.arange(4),
            **cache,
        }
        logits, *results = decoder.run({name: feed[name] for name in decoder.inputs})
        # Only the first step computes the keys and values of the audio.
        pairs = zip(list(cache), results, strict=True)
        cache.update((name, each) for name, each in pairs if not step or ".decoder." in name)
        yield logits


def detect_voice(rng: Generator, model: Model) -> Results:
    """A chunk has 512 new samples, after 64 of context."""
    state: Array = np.zeros((2, 1, 128), np.float32)
    rate, chances = np.array(SAMPLE_RATE), []
    for _ in range(2000):
        feed = {"input": 0.1 * _noise(rng, 1, 576), "state": state, "sr": rate}
        chance, state = model.run(feed)
        chances.append(chance)
    yield np.concatenate(chances)
    yield state


def tag(rng: Generator, model: Model) -> Results:
    for _ in range(100):
        shape = _between(rng, 1, 4), _between(rng, 10, 100)
        yield from _run(model, rng.integers(0, 10_000, shape))


def speak(rng: Generator, model: Model) -> Results:
    # Without noise, the voice is deterministic. The middle scale is that of its pace.
    scales = np.array([0, 1, 0], np.float32)
    for _ in range(5):
        count = _between(rng, 20, 60)
        phonemes = rng.integers(14, 60, (1, count))
        feed = {"input": phonemes, "input_lengths": np.array([count]), "scales": scales}
        yield from model.run(feed)


def detect_objects(rng: Generator, model: Model) -> Results:
    for _ in range(6):
        height, width = (_between(rng, 256, 480) for _ in range(2))
        results = model.run({"input": rng.random((1, 3, height, width), np.float32)})
        boxes, _, labels = results
        # Rounding may swap two boxes whose scores nearly tie.
        order = np.lexsort((boxes.sum(axis=1), labels))
        yield from (each[order] for each in results)
