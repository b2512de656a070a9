//===- Executable.h - A model compiled for this machine -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_EXECUTABLE_H
#define NNOPT_COMPILER_EXECUTABLE_H

#include "nnopt/Compiler/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mlir::nnopt {

enum class ElementType {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64
};

/// An input or output. Its elements are contiguous, in row-major order.
struct TensorSpec {
  int64_t getNumElements() const;
  size_t getElementBytes() const;

  std::string name;
  ElementType type;
  std::vector<int64_t> shape;
};

/// One step of a run: a kernel of the runtime, or a generated loop.
struct Layer {
  /// The model's nodes that it computes.
  std::vector<std::string> nodes;
  std::string op;
  /// As nnoptRtGetImplementation gives it; empty for a generated loop.
  std::string implementation;
  std::string format;
  std::string shapes;
  /// The floating-point operations of the direct algorithm.
  int64_t flops;
  /// The size of its operands and results.
  int64_t bytes;
};

/// Machine code, primitives and packed weights. It is immutable, and needs
/// neither the module that it came from nor that module's context.
class Executable {
public:
  /// What one caller needs to run an executable, which must outlive it.
  class Context {
  public:
    Context(Context &&) noexcept;
    Context &operator=(Context &&) noexcept;
    ~Context();

    /// Takes one buffer per input and per output. None may overlap an output.
    llvm::Error run(ArrayRef<const void *> inputs, ArrayRef<void *> outputs);

    /// Runs once, and returns the seconds that each of the layers took.
    llvm::Expected<std::vector<double>> profile(ArrayRef<const void *> inputs,
                                                ArrayRef<void *> outputs);

  private:
    friend class Executable;
    Context();
    struct Impl;
    std::unique_ptr<Impl> impl;
  };

  /// Compiles the module's one public function, whose shapes must be static.
  /// Returns null after a diagnostic.
  static std::unique_ptr<Executable>
  compile(OwningOpRef<ModuleOp> module, const CompileOptions &options = {});
  /// Loads a library that nnopt-compile wrote. `threads` is as in
  /// CompileOptions.
  static llvm::Expected<std::unique_ptr<Executable>> load(StringRef path,
                                                          int threads = 0);
  /// As above, from the contents of the library and of its weights.
  static llvm::Expected<std::unique_ptr<Executable>>
  loadFromMemory(StringRef library, StringRef weights, int threads = 0);
  ~Executable();

  ArrayRef<TensorSpec> getInputs() const;
  ArrayRef<TensorSpec> getOutputs() const;
  /// In the order that they run.
  ArrayRef<Layer> getLayers() const;

  llvm::Expected<Context> createContext() const;

private:
  struct Impl;
  explicit Executable(std::unique_ptr<Impl> impl);
  template <typename... Source>
  static llvm::Expected<std::unique_ptr<Executable>>
  loadProgram(int threads, const Source &...source);

  std::unique_ptr<Impl> impl;
};

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_EXECUTABLE_H
