//===- BFloat16.cpp - Rounding to bf16 in generated code ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/LLVM/BFloat16.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

/// Both round to the nearest, and ties to even. A double goes through a float
/// that is rounded to odd, which leaves no false tie.
static constexpr StringLiteral kDefinitions = R"llvm(
define weak hidden bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %isNaN = fcmp uno float %x, %x
  %wide = select i1 %isNaN, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

define weak hidden bfloat @__truncdfbf2(double %x) nounwind {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %isInexact = fcmp one double %back, %x
  %backBits = bitcast double %back to i64
  %exactBits = bitcast double %x to i64
  %isLarger = icmp ugt i64 %backBits, %exactBits
  %wentUp = and i1 %isInexact, %isLarger
  %bits = bitcast float %near to i32
  %step = zext i1 %wentUp to i32
  %cut = sub i32 %bits, %step
  %sticky = zext i1 %isInexact to i32
  %odd = or i32 %cut, %sticky
  %float = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %float)
  ret bfloat %result
}
)llvm";

Error mlir::nnopt::defineBFloat16Rounding(Module &module) {
  auto hasBFloat16 = [](Function &function) {
    return any_of(instructions(function), [](Instruction &instruction) {
      return instruction.getType()->getScalarType()->isBFloatTy();
    });
  };
  SMDiagnostic diagnostic;
  if (any_of(module, hasBFloat16) &&
      parseAssemblyInto(MemoryBufferRef(kDefinitions, "bf16"), &module,
                        /*Index=*/nullptr, diagnostic))
    return createStringError(diagnostic.getMessage());
  return Error::success();
}
