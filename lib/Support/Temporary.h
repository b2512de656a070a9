//===- Temporary.h - A path that the process does not leave behind --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_TEMPORARY_H
#define NNOPT_LIB_SUPPORT_TEMPORARY_H

#include <array>
#include <csignal>
#include <string>

namespace mlir::nnopt {

/// Removes a file, or a folder of files, when it is destroyed or when a signal
/// ends the process first. LLVM's RemoveFileOnSignal takes no folders, and
/// keeps the host program's signals for good. This borrows only those that
/// would end the process anyway, and only while there is something to remove.
class Temporary {
public:
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGTERM};

  /// The path need not exist yet.
  explicit Temporary(std::string path);
  Temporary(const Temporary &) = delete;
  Temporary &operator=(const Temporary &) = delete;
  ~Temporary();

  /// For a process that is about to end without running destructors.
  static void removeAll();

  const std::string path;
};

/// Has the signals that Temporary borrows wait, during steps that must all
/// happen or none.
class DeferSignals {
public:
  DeferSignals();
  DeferSignals(const DeferSignals &) = delete;
  DeferSignals &operator=(const DeferSignals &) = delete;
  ~DeferSignals();
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_SUPPORT_TEMPORARY_H
