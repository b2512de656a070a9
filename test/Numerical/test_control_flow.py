"""Tensors in scf's loops and branches. `--reference` bufferizes them alike, so NumPy judges."""

import numpy as np
import pytest
from harness import Expected, compare

X = np.float32([1, 2, 3, 4])
CONSTANT = np.float32([5, 6, 7, 8])


def check(runner, body, n, *expected):
    """Runs `body`, which has %x, its negation %neg, %constant, the index %n, and %one if n is 1."""
    types = ", ".join(["!t"] * len(expected))
    (runner.folder / "m.mlir").write_text(f"""!t = tensor<4xf32>
    func.func @main(%x: !t, %count: tensor<1xi64>) -> ({types}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %mark = arith.constant 99.0 : f32
      %constant = arith.constant dense<{CONSTANT.tolist()}> : !t
      %number = tensor.extract %count[%c0] : tensor<1xi64>
      %n = arith.index_cast %number : i64 to index
      %one = arith.cmpi eq, %n, %c1 : index
      %neg = nn.neg %x : (!t) -> !t
      {body} : {types}
    }}""")
    results = runner.run(runner.folder / "m.mlir", [X, np.int64([n])], threads=2)
    compare(results, [Expected(str(i), array) for i, array in enumerate(expected)])


def mark(array, index=0):
    return np.where(np.arange(4) == index, np.float32(99), array)


@pytest.mark.parametrize("n", range(3))
def test_writing_to_a_switch_spares_what_it_chose(runner, n):
    body = """%chosen = scf.index_switch %n -> !t
        case 0 { scf.yield %x : !t }
        case 1 { scf.yield %neg : !t }
        default { scf.yield %constant : !t }
      %marked = tensor.insert %mark into %chosen[%c0] : !t
      return %marked, %x, %neg, %constant"""
    check(runner, body, n, mark([X, -X, CONSTANT][n]), X, -X, CONSTANT)


@pytest.mark.parametrize("n", range(3))
def test_loop_keeps_the_value_before_its_write(runner, n):
    body = """%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x, %new = %neg) -> (!t, !t) {
        %marked = tensor.insert %mark into %new[%i] : !t
        scf.yield %new, %marked : !t, !t
      }
      return %r#0, %r#1"""
    history = [X, -X, mark(-X), mark(mark(-X), 1)]
    check(runner, body, n, *history[n : n + 2])


@pytest.mark.parametrize(("n", "expected"), [(1, -2 * X), (2, -4 * X)])
def test_branch_in_a_loop_chooses_the_carried_value(runner, n, expected):
    body = """%r = scf.for %i = %c0 to %n step %c1 iter_args(%carried = %neg) -> !t {
        %chosen = scf.if %one -> !t { scf.yield %neg : !t } else { scf.yield %carried : !t }
        %twice = nn.add %chosen, %chosen : (!t, !t) -> !t
        scf.yield %twice : !t
      }
      return %r, %neg"""
    check(runner, body, n, expected, -X)


def test_forall_writes_tiles(runner):
    body = """%c2 = arith.constant 2 : index
      %r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%out = %neg) -> !t {
        %from = arith.subi %c2, %i : index
        %tile = tensor.extract_slice %x[%from] [2] [1] : !t to tensor<2xf32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %tile into %out[%i] [2] [1] : tensor<2xf32> into !t
        }
      }
      return %r"""
    check(runner, body, 0, np.roll(X, 2))


SLICE_FROM_DATA = """%part = tensor.extract_slice %neg[1] [%n] [1] : !t to tensor<?xf32>
  %room = tensor.empty(%n) : tensor<?xf32>
  %squares = linalg.square ins(%part : tensor<?xf32>) outs(%room : tensor<?xf32>) -> tensor<?xf32>
  %result = tensor.insert_slice %squares into %x[0] [%n] [1] : tensor<?xf32> into !t
  return %result"""


@pytest.mark.parametrize("n", range(4))
def test_a_size_may_come_from_data(runner, n):
    check(runner, SLICE_FROM_DATA, n, np.concatenate([X[1 : 1 + n] ** 2, X[n:]]))


@pytest.mark.parametrize("n", [-1, 4, 2**62])
def test_a_size_from_data_is_checked(runner, n):
    with pytest.raises(AssertionError, match="the sizes do not fit"):
        check(runner, SLICE_FROM_DATA, n, X)
