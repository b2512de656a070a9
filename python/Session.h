//===- Session.h - What one call of the compiler works with ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_SESSION_H
#define NNOPT_PYTHON_SESSION_H

#include "Runner.h"
#include "nnopt/Compiler/Model.h"

#include <atomic>
#include <cstdio>

namespace mlir::nnopt {

/// `file` is bytes, a Snapshot, or a memoryview of contiguous bytes.
StringRef getContents(nanobind::handle file);

/// Adds the model's files, and a way for another thread to cancel.
struct Options : CompileOptions {
  Options();

  /// The passes take the path of a tuning file, and there may be no folder to
  /// write one to.
  void setKernelTimes(const nanobind::bytes &contents);
  void cancel() const;
  void useCache(const nanobind::bytes &folder, const std::string &request);

  CacheOptions cache;
  /// As Session takes them.
  nanobind::dict files;
  std::shared_ptr<FILE> kernelTimes;
  std::shared_ptr<std::atomic<bool>> cancelled =
      std::make_shared<std::atomic<bool>>(false);
};

/// A model's files, and a context that collects what is said about them.
class Session {
public:
  /// `contents` maps names to files. If it is empty, the files are on disk.
  Session(const nanobind::bytes &path, const nanobind::bytes &label,
          const nanobind::dict &contents = {});

  OwningOpRef<ModuleOp> read(InputRefiner refine, LoadOptions options = {});
  /// A size of -1 leaves its dimension open.
  OwningOpRef<ModuleOp> load(Shapes shapes, const CompileOptions &options);
  /// Throws what has been said, unless `hasSucceeded`.
  void require(bool hasSucceeded) const;

  const std::string path;
  std::string messages;
  llvm::raw_string_ostream os{messages};
  FileContents files;
  const std::unique_ptr<MLIRContext> context;
};

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_SESSION_H
