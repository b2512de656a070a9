//===- NormOps.td - Bias and normalisation --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NORMOPS_TD
#define NNOPT_DIALECT_NN_NORMOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_HasChannels =
  "The data has rank 2 or more.";
defvar NN_InferenceOrTraining =
  "The mode is `inference` or `training`.";
defvar NN_BatchNormConstraints = [
  NN_HasChannels,
  "The vectors have one element type. It is the input's, or f32 if the input "
  "is f16 or bf16.",
  "Each vector has one element per channel."];
defvar NN_LrnConstraints = [
  NN_KeepsType,
  "`input` has rank 3 or more.",
  "`size` is from 1 to 2^20."];

def NN_BiasAddOp : NN_FormatFoldingOp<"bias_add"> {
  let summary = "Adds one value to each channel";
  let description = [{
    ```mlir
    %0 = nn.bias_add<NCHW> %x, %b
      : (tensor<1x4x8x8xf32>, tensor<4xf32>) -> tensor<1x4x8x8xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    NN_HasChannels,
    NN_OneElementType,
    "`bias` has one element per channel."]>.text;
  let arguments = (ins NN_FloatTensor:$input, NN_Vector:$bias,
                       NN_DataFormatAttr:$data_format);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $input `,` $bias" # signature;
}

def NN_BiasGradOp : NN_Op<"bias_grad",
    [NN_LayoutSensitive<["getLayoutDependentResults"]>]> {
  let summary = "Gradient of a bias: the sum of each channel";
  let description = [{
    ```mlir
    %0 = nn.bias_grad<NCHW> %dy : (tensor<2x4x8x8xf32>) -> tensor<4xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `grad`, and one element per channel.",
    NN_HasChannels]>.text;
  let arguments = (ins NN_FloatTensor:$grad, NN_DataFormatAttr:$data_format);
  let results = (outs NN_Vector:$output);
  let assemblyFormat = "`` $data_format $grad" # signature;
}

def NN_BatchNormOp : NN_FormatFoldingOp<"batch_norm", "!isTraining()"> {
  let summary = "Batch normalisation";
  let description = [{
    Computes `(input - mean) / sqrt(variance + epsilon) * scale + bias` per
    channel.

    In mode `training` it normalises with the batch's own mean and biased variance,
    and has four more results: those two, and the running mean and variance, each
    updated to `old * momentum + batch * (1 - momentum)`.

    ```mlir
    %0 = nn.batch_norm<NCHW> %x, %gamma, %beta, %mean, %var epsilon = 1.0e-5
      : (tensor<2x4x8xf16>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
         tensor<4xf32>) -> tensor<2x4x8xf16>
    ```
  }] # NN_Constraints<!listconcat([
    "`output` has the type of `input`. In mode `training` there are four "
    "`statistics` of the type of `mean`, and otherwise none."],
    NN_BatchNormConstraints, [
    NN_InferenceOrTraining])>.text;
  let arguments = (ins NN_FloatTensor:$input, NN_Vector:$scale, NN_Vector:$bias,
                       NN_Vector:$mean, NN_Vector:$variance,
                       NN_DataFormatAttr:$data_format, F32Attr:$epsilon,
                       DefaultValuedAttr<F32Attr, "0.9f">:$momentum,
                       NN_DefaultModeAttr:$mode);
  let results = (outs NN_FloatTensor:$output, Variadic<NN_Vector>:$statistics);
  let assemblyFormat = "`` $data_format $input `,` $scale `,` $bias `,` $mean"
    # " `,` $variance `epsilon` `=` $epsilon"
    # " oilist(`momentum` `=` $momentum | `mode` `=` $mode)" # signature;
  let extraClassDeclaration = [{
    bool isTraining() { return getMode() == Mode::Training; }
  }];
}

def NN_BatchNormGradOp : NN_Op<"batch_norm_grad",
    [NN_LayoutSensitive<["getLayoutDependentOperands"]>]> {
  let summary = "Gradients of a training batch norm's input, scale and bias";
  let description = [{
    `mean` and `variance` are the batch statistics that the forward op returned.

    ```mlir
    %0:3 = nn.batch_norm_grad<NCHW> %x, %dy, %gamma, %mean, %var epsilon = 1.0e-5
      : (tensor<2x4x8xf32>, tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>,
         tensor<4xf32>) -> (tensor<2x4x8xf32>, tensor<4xf32>, tensor<4xf32>)
    ```
  }] # NN_Constraints<!listconcat([
    "`input_grad` has the type of `input`, and the other results that of "
    "`scale`."],
    NN_BatchNormConstraints, [
    "`grad` has the type of `input`."])>.text;
  let arguments = (ins NN_FloatTensor:$input, NN_FloatTensor:$grad,
                       NN_Vector:$scale, NN_Vector:$mean, NN_Vector:$variance,
                       NN_DataFormatAttr:$data_format, F32Attr:$epsilon);
  let results = (outs NN_FloatTensor:$input_grad, NN_Vector:$scale_grad,
                      NN_Vector:$bias_grad);
  let assemblyFormat = "`` $data_format $input `,` $grad `,` $scale `,` $mean"
    # " `,` $variance `epsilon` `=` $epsilon" # signature;
}

defvar NN_LrnAttrs = (ins NN_DataFormatAttr:$data_format, I64Attr:$size,
  F32Attr:$alpha, F32Attr:$beta, F32Attr:$bias, UnitAttr:$within_channel);

class NN_LrnSyntax {
  string clauses = " `size` `=` $size `alpha` `=` $alpha `beta` `=` $beta"
    # " `bias` `=` $bias (`within_channel` $within_channel^)?";
}

def NN_LrnOp : NN_FormatFoldingOp<"lrn", "getMode() == Mode::Inference">,
    NN_LrnSyntax {
  let summary = "Local response normalisation";
  let description = [{
    Computes `x * (bias + alpha * m) ^ -beta`, where `m` is the **mean** of the
    squares in a window around `x`. The window spans `size` channels or, with
    `within_channel`, `size` elements along each spatial dimension. It reaches
    `(size - 1) / 2` back and `size / 2` forward, rounded down. Elements outside the
    tensor count as zero, so the divisor is the same everywhere.

    | Source | `size` | `alpha` | `bias` |
    |---|---|---|---|
    | ONNX; PyTorch with odd sizes | `size` | `alpha` | `bias` or `k` |
    | TensorFlow | `2 * depth_radius + 1` | `alpha * size` | `bias` |
    | Paddle's `lrn` op | `n` | `alpha * n` | `k` |

    Only an op in mode `training` may have an `nn.lrn_grad`.

    ```mlir
    %0 = nn.lrn<NCHW> %x size = 5 alpha = 1.0e-4 beta = 0.75 bias = 1.0
      : tensor<1x16x8x8xf32>
    ```
  }] # NN_Constraints<!listconcat(NN_LrnConstraints, [
    NN_InferenceOrTraining])>.text;
  let arguments = !con((ins NN_FloatTensor:$input), NN_LrnAttrs,
                       (ins NN_DefaultModeAttr:$mode));
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $input" # clauses
                       # " (`mode` `=` $mode^)?" # signature;
}

def NN_LrnGradOp : NN_Op<"lrn_grad",
    [NN_LayoutSensitive<["getLayoutDependentOperands"]>]>,
    NN_LrnSyntax {
  let summary = "Gradient of a local response normalisation's input";
  let description = [{
    `forward` is the result of the `nn.lrn`, and `grad` is its gradient.

    ```mlir
    %0 = nn.lrn_grad<NCHW> %x, %y, %dy size = 5 alpha = 1.0e-4 beta = 0.75 bias = 1.0
      : tensor<1x8x4xf32>
    ```
  }] # NN_Constraints<!listconcat(NN_LrnConstraints, [
    "`forward` and `grad` have the type of `input`.",
    "An `nn.lrn` that gives `forward`, directly or through transposes and "
    "identities, is in mode `training`.",
    "That `nn.lrn` has the same `size`, `alpha`, `beta`, `bias` and "
    "`within_channel`."])>.text;
  let arguments = !con((ins NN_FloatTensor:$input, NN_FloatTensor:$forward,
                            NN_FloatTensor:$grad), NN_LrnAttrs);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $input `,` $forward `,` $grad"
                       # clauses # signature;
  let hasVerifier = 1;
}

// An op that normalises the dimensions from `axis` on. It absorbs a transpose of
// the others.
class NN_TrailingNormOp<string mnemonic, list<Trait> traits = []>
    : NN_Op<mnemonic,
            !listconcat(traits, [NN_FoldsTransposes<["canFoldPermutation"]>])> {
  let extraClassDefinition = [{
    bool $cppClass::canFoldPermutation(::llvm::ArrayRef<int64_t> permutation) {
      return detail::keepsLastDims(permutation, permutation.size() - getAxis());
    }
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t>) {}
  }];
  let results = (outs NN_FloatTensor:$output);
  string clauses = " `axis` `=` $axis `epsilon` `=` $epsilon";
}

def NN_LayerNormOp : NN_TrailingNormOp<"layer_norm", [AttrSizedOperandSegments]> {
  let summary = "Layer normalisation";
  let description = [{
    Computes `(input - mean) / sqrt(variance + epsilon) * scale + bias`, with the
    mean and biased variance of the dimensions from `axis` on. `scale` and `bias`
    are optional.

    ```mlir
    %0 = nn.layer_norm %x scale(%gamma) bias(%beta) axis = 2 epsilon = 1.0e-5
      : (tensor<2x5x8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<2x5x8xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    NN_ValidAxis,
    NN_OneElementType,
    "`scale` and `bias` broadcast to the dimensions from `axis` on."]>.text;
  let arguments = (ins NN_FloatTensor:$input, Optional<NN_FloatTensor>:$scale,
                       Optional<NN_FloatTensor>:$bias, I64Attr:$axis,
                       F32Attr:$epsilon);
  let assemblyFormat = "$input (`scale` `` `(` $scale^ `)`)?"
                       # " (`bias` `` `(` $bias^ `)`)?" # clauses # signature;
}

def NN_RmsNormOp : NN_TrailingNormOp<"rms_norm"> {
  let summary = "Root-mean-square normalisation";
  let description = [{
    Computes `input / sqrt(mean(input^2) + epsilon) * scale`, with `axis` and
    `scale` as in `nn.layer_norm`.

    ```mlir
    %0 = nn.rms_norm %x scale(%gamma) axis = 2 epsilon = 1.0e-6
      : (tensor<2x5x8xf32>, tensor<8xf32>) -> tensor<2x5x8xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    NN_ValidAxis,
    NN_OneElementType,
    "`scale` broadcasts to the dimensions from `axis` on."]>.text;
  let arguments = (ins NN_FloatTensor:$input, Optional<NN_FloatTensor>:$scale,
                       I64Attr:$axis, F32Attr:$epsilon);
  let assemblyFormat = "$input (`scale` `` `(` $scale^ `)`)?" # clauses
                       # signature;
}

def NN_SoftmaxOp : NN_AxisOp<"softmax"> {
  let summary = "`exp(x) / sum(exp(x))` along an axis";
  let description = [{
    With `log`, gives the logarithm of the softmax, which stays accurate where the
    softmax itself would underflow.

    ```mlir
    %0 = nn.softmax %x axis = 1 : tensor<2x10xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    NN_ValidAxis]>.text;
  let arguments = (ins NN_FloatTensor:$input, I64Attr:$axis, UnitAttr:$log);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "$input `axis` `=` $axis (`log` $log^)?" # signature;
}

#endif // NNOPT_DIALECT_NN_NORMOPS_TD
