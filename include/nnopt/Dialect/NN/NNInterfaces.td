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

    Another dialect's op says what each format costs by overriding the last three
    methods. For an `nn` op, they ask the devices' target.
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
    InterfaceMethod<[{
      Returns the format that the op prefers on `devices`, if any. Under
      `strategy=per-op` this is binding.
      }],
      "::std::optional<::mlir::nn::DataFormat>", "getOptimalFormat",
      (ins "const ::mlir::nn::Devices &":$devices), "",
      "return ::mlir::nn::detail::getAdvisor($_op).getOptimalFormat($_op, devices);">,
    InterfaceMethod<[{
      Returns the op's running time in `format` on `devices`, as the number of
      bytes that could be transposed in that time. Only differences matter. By
      default, any format but the optimal one costs a transpose of each dependent
      value.
      }],
      "int64_t", "getFormatCost",
      (ins "::mlir::nn::DataFormat":$format,
           "const ::mlir::nn::Devices &":$devices), "",
      "return ::mlir::nn::detail::getAdvisor($_op).getFormatCost($_op, format, devices);">,
    InterfaceMethod<[{
      Returns the cost with channels in blocks of `block`, if oneDNN has such a
      kernel for the op.
      }],
      "::std::optional<int64_t>", "getBlockedCost",
      (ins "int64_t":$block, "const ::mlir::nn::Devices &":$devices), "",
      "return ::mlir::nn::detail::getAdvisor($_op).getBlockedCost($_op, block, devices);">,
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
    InterfaceMethod<[{
      Tries to update the op's attributes so that it gives the same results if
      operand `number` is replaced by the input of its transpose by `permutation`.
      }],
      "::llvm::LogicalResult", "foldOperandTranspose",
      (ins "unsigned":$number, "::llvm::ArrayRef<int64_t>":$permutation), "",
      "return ::llvm::failure();">,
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

def SizedOpInterface : OpInterface<"SizedOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op with lists of sizes, whose dynamic entries are its `size_operands`, in
    order. An attribute that holds one integer counts as a list of one.
  }];
  let methods = [
    InterfaceMethod<"Returns the names of the attributes that hold the lists.",
      "::llvm::SmallVector<::llvm::StringRef, 4>", "getListNames">,
    InterfaceMethod<"Returns the dynamic entries of all the lists.",
      "::mlir::MutableOperandRange", "getSizeOperandsMutable">,
  ];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::OpFoldResult> getList(::llvm::StringRef name);
    void setList(::llvm::StringRef name,
                 ::llvm::ArrayRef<::mlir::OpFoldResult> entries);
    void permuteLists(::llvm::ArrayRef<int64_t> permutation);
    /// Checks that there is an operand for each dynamic entry.
    ::llvm::LogicalResult verifySizeOperands();
  }];
}

// An op that commutes with any transpose of its broadcast operands.
def LayoutAgnostic : NativeOpTrait<"LayoutAgnostic"> {
  let cppNamespace = "::mlir::nn";
}

#endif // NNOPT_DIALECT_NN_NNINTERFACES_TD
