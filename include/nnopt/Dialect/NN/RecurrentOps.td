//===- RecurrentOps.td - Recurrent layers ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_RECURRENTOPS_TD
#define NNOPT_DIALECT_NN_RECURRENTOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

def NN_RecurrentOp : NN_Op<"recurrent", [AttrSizedOperandSegments]> {
  let summary = "LSTM, GRU or plain recurrent layer";
  let description = [{
    Runs a cell with `H` hidden units over `T` steps of `B` sequences. With `D` = 2, the
    second direction goes from the last step to the first. With `reverse`, the only one does.

    | Operand | Shape | If absent |
    |---|---|---|
    | `input` | `[T, B, I]` | |
    | `weights` | `[D, G * H, H]` | |
    | `input_weights` | `[D, G * H, I]` | The identity, so `I` is `D * G * H` |
    | `bias` | `[D, G * H]` | Zeros |
    | `reset_bias` | `[D, H]` | Zeros |
    | `peepholes` | `[D, 3 * H]`, for the gates `i`, `o` and `f` | Zeros |
    | `initial_hidden`, `initial_cell` | `[D, B, H]` | Zeros |
    | `mask` | `[T, B]` | Ones |

    Each of the `G` gates has a part `x` of `input * input_weights + bias`, and a part
    `R` of `weights`. With the states `h` and `c` and the peepholes `p`, a step is:

    | Cell | Gates | Step |
    |---|---|---|
    | `rnn` | One | `h = F(x + R h)` |
    | `gru` | `z`, `r`, `n` | `z` and `r` are `F(x + R h)`; `n = G(x + R (r * h))`; `h = (1 - z) * n + z * h` |
    | `linear_gru` | | The same, but `n = G(x + r * (R h + reset_bias))` |
    | `lstm` | `i`, `o`, `f`, `n` | `i` and `f` are `F(x + R h + p * c)`; `n = G(x + R h)`; `c = f * c + i * n`; then `o` is as `i`; `h = o * K(c)` |
    | `coupled_lstm` | | The same, but `f = 1 - i` |

    `activations` lists `F`, `G` and `K`, as far as the cell has them, for each direction.
    By default `F` is the sigmoid and the others are tanh, as is the `F` of `rnn`. The
    arguments of `F` and `G` are first clamped to `[-clip, clip]`.

    A step whose mask is 0 keeps the states, and gives zeros. A sequence without any other
    step has final states of zeros.

    ```mlir
    %y, %h, %c = nn.recurrent<lstm> %x, %r input_weights(%w)
      : (tensor<7x1x5xf32>, tensor<2x12x3xf32>, tensor<2x12x5xf32>)
      -> (tensor<7x1x2x3xf32>, tensor<2x1x3xf32>, tensor<2x1x3xf32>)
    ```
  }] # NN_Constraints<[
    "The results have the operands' element type. They are `h` at each step, as "
    "`[T, B, D, H]`, the final `h`, as `[D, B, H]`, and for an LSTM the final `c`.",
    "`input` has rank 3, and `weights` has the static shape `[D, G * H, H]`, with "
    "`H > 0`. `D` is 1 or, without `reverse`, 2.",
    "The other operands have the shapes in the table.",
    NN_OneElementType,
    "`bias` needs `input_weights`, and `reset_bias` needs `linear_gru`. `peepholes` "
    "and `initial_cell` need an LSTM.",
    "`activations` has an entry for each function of each direction.",
    "`clip` is positive."]>.text;
  let arguments = (ins
    NN_FloatTensor:$input, NN_FloatTensor:$weights,
    Optional<NN_FloatTensor>:$input_weights, Optional<NN_FloatTensor>:$bias,
    Optional<NN_FloatTensor>:$reset_bias, Optional<NN_FloatTensor>:$peepholes,
    Optional<NN_FloatTensor>:$initial_hidden, Optional<NN_FloatTensor>:$initial_cell,
    Optional<NN_FloatTensor>:$mask, NN_CellAttr:$cell, UnitAttr:$reverse,
    OptionalAttr<TypedArrayAttrBase<NN_GateFnAttr, "functions of gates">>:$activations,
    OptionalAttr<F32Attr>:$clip);
  let results = (outs NN_FloatTensor:$output, NN_FloatTensor:$final_hidden,
                      Optional<NN_FloatTensor>:$final_cell);
  let assemblyFormat = "`` $cell $input `,` $weights"
    # !interleave(!foreach(name, ["input_weights", "bias", "reset_bias", "peepholes",
                                  "initial_hidden", "initial_cell", "mask"],
        " (`" # name # "` `` `(` $" # name # "^ `)`)?"), "")
    # " oilist(`reverse` $reverse | `activations` `=` $activations | `clip` `=` $clip)"
    # signature;
  let extraClassDeclaration = [{
    static bool isLstm(Cell cell) {
      return cell == Cell::Lstm || cell == Cell::CoupledLstm;
    }
    static int64_t countGates(Cell cell) {
      return cell == Cell::Rnn ? 1 : isLstm(cell) ? 4 : 3;
    }
    /// Returns the functions that one direction has by default.
    static ::llvm::ArrayRef<GateKind> getDefaultFunctions(Cell cell);

    int64_t getDirections() { return getWeights().getType().getDimSize(0); }
    int64_t getHiddenSize() { return getWeights().getType().getDimSize(2); }
    /// Returns `F`, `G` and `K`, as far as the cell has them.
    ::llvm::SmallVector<GateFnAttr, 3> getFunctions(int64_t direction);
    /// Returns `input * input_weights + bias`, as `[T, B, D * G * H]`.
    ::mlir::Value createProjection(::mlir::RewriterBase &rewriter);
  }];
}

#endif // NNOPT_DIALECT_NN_RECURRENTOPS_TD
