"""Answers a question with SmolLM2: generate.py MODEL.onnx TOKENIZER.json QUESTION

HuggingFaceTB/SmolLM2-135M-Instruct on Hugging Face has both files, as onnx/model.onnx and
tokenizer.json. The tokenizer needs the `tokenizers` package, 1.0 or later.
"""

import sys

import numpy as np
from tokenizers import Tokenizer

import nnopt

LAYERS, CACHE_HEADS, HEAD_SIZE = 30, 3, 64
MAX_TOKENS = 200
END_OF_TURN = "<|im_end|>"
# Each input that holds past keys or values, and the output that extends it.
CACHES = {
    f"past_key_values.{layer}.{kind}": f"present.{layer}.{kind}"
    for layer in range(LAYERS)
    for kind in ("key", "value")
}


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    # A donated cache grows in place, so a step does not copy its past.
    model = nnopt.compile(sys.argv[1], donate=CACHES)
    tokenizer = Tokenizer.from_file(sys.argv[2]).compile()
    prompt = f"<|im_start|>user\n{sys.argv[3]}{END_OF_TURN}\n<|im_start|>assistant\n"

    tokens, length = tokenizer.encode(prompt).ids, 0
    past = {name: np.zeros((1, CACHE_HEADS, 0, HEAD_SIZE), np.float32) for name in CACHES}
    text = tokenizer.decode_stream(skip_special_tokens=True)
    for _ in range(MAX_TOKENS):
        start, length = length, length + len(tokens)
        inputs = {
            "input_ids": np.array([tokens]),
            "position_ids": np.arange(start, length)[None],
            "attention_mask": np.ones((1, length), np.int64),
        }
        outputs = model.run(inputs | past)
        past = {name: outputs[extended] for name, extended in CACHES.items()}

        token = int(outputs["logits"][0, -1].argmax())
        if token == tokenizer.token_to_id(END_OF_TURN):
            break
        # A token may hold only part of a character.
        print(text.step(token) or "", end="", flush=True)
        tokens = [token]
    print()


if __name__ == "__main__":
    main()
