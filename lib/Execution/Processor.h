//===- Processor.h - Machine code for a chosen CPU ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_PROCESSOR_H
#define NNOPT_LIB_EXECUTION_PROCESSOR_H

#include "nnopt/Compiler/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::nnopt {

/// Registers LLVM's back end for the host's architecture.
llvm::Error initializeBackEnd();

/// Optimises `module` for `target`, tunes it for `cpu`, and writes it as a
/// position-independent object file.
llvm::Error emitObjectFor(llvm::orc::JITTargetMachineBuilder target,
                          StringRef cpu, ModuleOp module, bool vectorize,
                          llvm::raw_pwrite_stream &os);

/// A CPU of the host's architecture. Code for it uses one of a few standard
/// instruction sets, so that it runs on others too, and a loader can check it.
struct Processor {
  /// Takes `native`, or any of LLVM's names for a CPU or an instruction set.
  static llvm::Expected<Processor> get(StringRef cpu);

  /// Returns `options` with a precision that this CPU has, and warns if that is
  /// not the one asked for.
  CompileOptions fitPrecision(CompileOptions options, Location loc) const;

  llvm::Error emitObject(ModuleOp module, bool vectorize,
                         llvm::raw_pwrite_stream &os) const;

  std::string isa;
  /// The CPU that the code is tuned for.
  std::string cpu;
  /// As nn-layout-assignment calls it.
  std::string device;
  /// Whether oneDNN has instructions for products of bf16 vectors, and tiles.
  bool hasBFloat16 = false, hasBFloat16Tiles = false;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_PROCESSOR_H
