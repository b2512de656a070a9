"""Computes PyTorch's symbolic sizes in MLIR, from the sizes of a function's arguments."""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction

import sympy
from torch.utils._sympy import functions

from ._specs import Size, Unsupported, simplify
from ._text import Function, quote

_FOLDS = {
    sympy.Add: "addi",
    sympy.Mul: "muli",
    sympy.Max: "maxsi",
    sympy.Min: "minsi",
    functions.Max: "maxsi",
    functions.Min: "minsi",
    functions.FloorDiv: "floordivsi",
    functions.CleanDiv: "floordivsi",
}
_PREDICATES = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}


def floor_divide(size: Size, divisor: Size) -> Size:
    return simplify(functions.FloorDiv(sympy.sympify(size), sympy.sympify(divisor)))


def maximum(first: Size, second: Size) -> Size:
    return simplify(functions.Max(first, second))


def minimum(first: Size, second: Size) -> Size:
    return simplify(functions.Min(first, second))


def count_from_start(position: Size, size: Size) -> Size:
    """A negative `position` counts from the end."""
    return simplify(sympy.Piecewise((position + size, position < 0), (position, True)))


def _match_scaling(size: Size) -> Size | None:
    """Spells `int(factor * n)` in integers, if the product is exact in floats."""
    if not isinstance(size, functions.TruncToInt | functions.FloorToInt):
        return None
    factor, rest = size.args[0].as_coeff_Mul()
    ratio = Fraction(float(factor))
    if not isinstance(rest, functions.ToFloat) or not 0 < ratio.numerator <= 1 << 16:
        return None
    is_floor = isinstance(size, functions.FloorToInt) or rest.args[0].is_nonnegative
    return floor_divide(rest.args[0] * ratio.numerator, ratio.denominator) if is_floor else None


class Sizes:
    def __init__(self, function: Function, compute_otherwise: Callable[[Size], str]) -> None:
        """`compute_otherwise` gives the `index` for what integer arithmetic cannot."""
        self._function = function
        self._compute_otherwise = compute_otherwise
        self._values: dict[Size, str] = {}

    def __contains__(self, size: Size) -> bool:
        return size in self._values

    def get_dimension(self, tensor: str, type: str, dim: int) -> str:
        return self._add(f"tensor.dim {tensor}, {self.get(dim)} : {type}")

    def define(self, size: Size, value: str) -> None:
        self._values.setdefault(size, value)

    def get(self, size: Size) -> str:
        """Returns the name of an `index` with this value."""
        size = simplify(size)
        if size not in self._values:
            self._values[size] = self.compute(size)
        return self._values[size]

    def compute(self, size: Size) -> str:
        """As `get`, but from the parts of `size`, even if an argument has it."""
        if isinstance(size, sympy.Symbol) and size in self._values:
            return self._values[size]
        if isinstance(size, int):
            return self._add(f"arith.constant {size} : index")
        if (scaled := _match_scaling(size)) is not None:
            return self.get(scaled)
        if not all(part.is_integer for part in size.args if isinstance(part, sympy.Expr)):
            return self._compute_otherwise(size)
        if size.func in _FOLDS:
            return self._fold(_FOLDS[size.func], size.args)
        if isinstance(size, sympy.Abs):
            return self._fold("maxsi", [size.args[0], -size.args[0]])
        if isinstance(size, sympy.Pow) and size.exp.is_Integer and size.exp > 0:
            return self._fold("muli", [size.base] * int(size.exp))
        if isinstance(size, sympy.Mod | functions.Mod | functions.PythonMod):
            dividend, divisor = size.args
            return self.get(dividend - floor_divide(dividend, divisor) * divisor)
        if isinstance(size, sympy.Piecewise) and len(size.args) == 2:
            (first, condition), (second, _) = size.args
            operands = f"{self.test(condition)}, {self.get(first)}, {self.get(second)}"
            return self._add(f"arith.select {operands} : index")
        return self._compute_otherwise(size)

    def format(self, sizes: Sequence[Size]) -> str:
        entries = (str(s) if isinstance(s, int) else self.get(s) for s in map(simplify, sizes))
        return f"[{', '.join(entries)}]"

    def compare(self, relation: str, lhs: str, rhs: str) -> str:
        text = f"arith.cmpi {_PREDICATES[relation]}, {lhs}, {rhs} : index"
        return self._function.add(text, "i1")[0]

    def test(self, condition: sympy.Basic) -> str:
        """Returns the name of an `i1`."""
        if condition in (sympy.true, sympy.false):
            return self._function.add(f"arith.constant {str(condition).lower()}", "i1")[0]
        if isinstance(condition, sympy.And | sympy.Or):
            op = "andi" if isinstance(condition, sympy.And) else "ori"
            return functools.reduce(
                lambda lhs, rhs: self._function.add(f"arith.{op} {lhs}, {rhs} : i1", "i1")[0],
                map(self.test, condition.args),
            )
        if not isinstance(condition, sympy.Rel) or not (condition.lhs - condition.rhs).is_integer:
            raise Unsupported(f"nnopt cannot test {condition}")
        return self.compare(condition.rel_op, self.get(condition.lhs), self.get(condition.rhs))

    def require(self, condition: str, message: str) -> None:
        self._function.add(f"cf.assert {condition}, {quote(message)}")

    def _add(self, text: str) -> str:
        return self._function.add(text, "index")[0]

    def _fold(self, op: str, sizes: Sequence[Size]) -> str:
        return functools.reduce(
            lambda lhs, rhs: self._add(f"arith.{op} {lhs}, {rhs} : index"), map(self.get, sizes)
        )
