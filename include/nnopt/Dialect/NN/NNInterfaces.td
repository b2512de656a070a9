//===- NNInterfaces.td - Layout interfaces and traits ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNINTERFACES_TD
#define NNOPT_DIALECT_NN_NNINTERFACES_TD

include "mlir/IR/OpBase.td"

def LayoutSensitiveOpInterface : OpInterface<"LayoutSensitiveOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op that runs in either data format, perhaps at different speeds. Layout
    assignment picks one, calls `setDataFormat`, and then itself transposes the
    dependent operands and permutes the dependent results' types. Those values
    all have the same rank.
  }];
  let methods = [
    InterfaceMethod<"Returns the current format.",
      "::mlir::nn::DataFormat", "getDataFormat">,
    InterfaceMethod<"Updates the op's attributes, and nothing else.",
      "void", "setDataFormat", (ins "::mlir::nn::DataFormat":$format)>,
    InterfaceMethod<"Returns the numbers of the operands in that format.",
      "::llvm::SmallVector<unsigned>", "getLayoutDependentOperands", (ins),
      "", "return {0};">,
    InterfaceMethod<"Returns the numbers of the results in that format.",
      "::llvm::SmallVector<unsigned>", "getLayoutDependentResults", (ins),
      "", "return {0};">,
    InterfaceMethod<
      "Returns the format to use on `devices`, or none to follow neighbours.",
      "::std::optional<::mlir::nn::DataFormat>", "getOptimalFormat",
      (ins "const ::mlir::nn::Devices &":$devices), "",
      "return std::nullopt;">,
    InterfaceMethod<[{
      Returns the time that `format` loses on `devices`, as the number of bytes
      that could be transposed in that time.
      }],
      "int64_t", "getFormatCost",
      (ins "::mlir::nn::DataFormat":$format,
           "const ::mlir::nn::Devices &":$devices), "", "return 0;">,
  ];
}

def FoldOperandsTransposeOpInterface
    : OpInterface<"FoldOperandsTransposeOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op that can absorb a permutation. After `foldPermutation(p)`, given its
    permuted operands transposed by `p`, it yields all its old results transposed
    by `p`. The caller transposes the operands and permutes the results' types.
  }];
  let methods = [
    InterfaceMethod<"Returns the numbers of the operands that are permuted.",
      "::llvm::SmallVector<unsigned>", "getPermutedOperands", (ins),
      "", "return {0};">,
    InterfaceMethod<"Returns whether the op can absorb `permutation`.",
      "bool", "canFoldPermutation",
      (ins "::llvm::ArrayRef<int64_t>":$permutation), "", "return true;">,
    InterfaceMethod<"Updates the op's attributes, and nothing else.",
      "void", "foldPermutation",
      (ins "::llvm::ArrayRef<int64_t>":$permutation)>,
  ];
}

def ElementwiseOpInterface : OpInterface<"ElementwiseOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op that applies one function to each element of its broadcast operands.
    Folding, fusion and lowering handle all such ops alike.
  }];
  let methods = [
    InterfaceMethod<"Returns the function.",
      "::mlir::nn::ScalarFnAttr", "getScalarFn">,
  ];
}

// An op that commutes with any transpose of its broadcast operands.
def LayoutAgnostic : NativeOpTrait<"LayoutAgnostic"> {
  let cppNamespace = "::mlir::nn";
}

#endif // NNOPT_DIALECT_NN_NNINTERFACES_TD
