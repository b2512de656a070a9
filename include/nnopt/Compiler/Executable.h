//===- Executable.h - A model compiled for this machine -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_EXECUTABLE_H
#define NNOPT_COMPILER_EXECUTABLE_H

#include "nnopt/Compiler/Options.h"
#include "nnopt/Runtime/CompiledModel.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <memory>
#include <optional>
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
  /// The shape must have no open dimension.
  int64_t getNumElements() const;
  size_t getElementBytes() const;

  std::string name;
  ElementType type;
  /// An open dimension, whose size may differ from run to run, is -1.
  std::vector<int64_t> shape;
  /// For each dimension, the name that the model gives it, or an empty string.
  std::vector<std::string> symbols = {};
  /// Set for an output that is an input with more entries along an axis.
  std::optional<NNOptRtExtension> extension = {};
};

/// Says that a run needs a variant that CompileOptions::variants has left out.
struct AssumptionError : llvm::ErrorInfo<AssumptionError, llvm::StringError> {
  using ErrorInfo::ErrorInfo;
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM's name.
  static char ID;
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
  /// The size of its constants, as the kernel has packed them.
  int64_t weightBytes = 0;
};

/// A folder of compilations, and what identifies one model in it.
struct CacheOptions {
  /// Nothing is cached if this is empty.
  std::string folder;
  /// The contents of all the model's files, in a fixed order. An entry holds no
  /// copy of a weight that the module borrows from these.
  std::vector<StringRef> files;
  /// All else that decides the module, such as the inputs' shapes.
  std::string request;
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

    /// Takes one buffer per input and per output. None may overlap an output,
    /// and no dimension may be open.
    llvm::Error run(ArrayRef<const void *> inputs, ArrayRef<void *> outputs);

    /// Runs once, and returns the seconds that each of the layers took.
    llvm::Expected<std::vector<double>> profile(ArrayRef<const void *> inputs,
                                                ArrayRef<void *> outputs);

    /// As in NNOptRtRunOptions.
    using Allocator = function_ref<void *(
        size_t output, const NNOptRtTensor &tensor, size_t bytes)>;

    /// Runs at the shapes of `inputs`, as nnoptRtRunSized does. Stores the time
    /// of each of this run's layers in `layerSeconds`, unless that is null.
    llvm::Error runSized(ArrayRef<NNOptRtTensor> inputs,
                         MutableArrayRef<NNOptRtTensor> outputs,
                         Allocator allocate = {},
                         std::vector<double> *layerSeconds = nullptr,
                         function_ref<bool()> shouldStop = {});

    /// Returns the layers of the latest profiled run, with its sizes.
    std::vector<Layer> getLayers() const;

  private:
    friend class Executable;
    Context();
    struct Impl;
    std::unique_ptr<Impl> impl;
  };

  /// Compiles the module's one public function, whose dynamic dimensions stay
  /// open. Returns null after a diagnostic.
  static std::unique_ptr<Executable>
  compile(OwningOpRef<ModuleOp> module, const CompileOptions &options = {});
  /// As above, but calls `readModel` and compiles only if the cache has no
  /// intact entry for these files and options, this CPU and this build. If it
  /// cannot store the result, it only warns.
  static std::unique_ptr<Executable>
  compileCached(MLIRContext &context,
                function_ref<OwningOpRef<ModuleOp>()> readModel,
                const CompileOptions &options, const CacheOptions &cache);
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
  /// In the order that they run. An open size has a typical value, as in `~64`.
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
