"""Reads the ops' sections of the nn dialect's reference page."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[4] / "docs/reference/nn.md"


def read_sections():
    """Returns the text on each op, by the op's name."""
    _, *parts = re.split(r"^### `(nn\.\w+)`", PAGE.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))
