"""Pieces of graph that a rewrite or a kernel matches, or nearly matches.

Every motif is well conditioned. It takes values of order 1 to values of order 1, divides only by
what is far from zero, and applies a discontinuous op only to values that have not been rounded.
"""

# Importing a module registers its motifs. Their order decides which graph a seed gives.
from . import single_ops, simplification, in_pieces, fusion, unusual_data  # noqa: F401, I001
from . import shape_arithmetic  # noqa: F401
from . import control_flow  # noqa: F401
from . import recurrent  # noqa: F401
from . import contrib  # noqa: F401
from . import quantized  # noqa: F401
from . import weights_only  # noqa: F401
from . import by_data  # noqa: F401
from .parts import CHANNELS
from .registry import MOTIFS

__all__ = ["CHANNELS", "MOTIFS"]
