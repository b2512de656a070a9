//===- InitTool.h - How a tool ends when resources run out ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_COMMON_INITTOOL_H
#define NNOPT_TOOLS_COMMON_INITTOOL_H

#include "Support/Temporary.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstdlib>

namespace mlir::nnopt {

/// Like InitLLVM, but what LLVM cannot recover from, such as a failed
/// allocation, ends the tool with a message and status 1.
class InitTool {
public:
  InitTool(int &argc, char **&argv) : init(argc, argv) {
    // LLVM's handlers of these would keep Temporary from borrowing them.
    for (auto [number, handler] : inherited)
      std::signal(number, handler);
    llvm::install_fatal_error_handler(fail, argv[0]);
    // InitLLVM has sent the failures of `new` here too.
    llvm::install_bad_alloc_error_handler(
        [](void *tool, const char *, bool) {
          fail(tool, "out of memory", /*isCrash=*/false);
        },
        argv[0]);
    // LLVM takes this signal for a crash. Without it, the write reports a
    // file that is too large.
    std::signal(SIGXFSZ, SIG_IGN);
  }

private:
  /// There may be no memory left to allocate.
  [[noreturn]] static void fail(void *tool, const char *cause, bool isCrash) {
    llvm::errs() << llvm::sys::path::filename(static_cast<const char *>(tool))
                 << ": error: " << cause << '\n';
    Temporary::removeAll();
    std::_Exit(1);
  }

  using Disposition = std::pair<int, void (*)(int)>;
  static Disposition getDisposition(int number) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    return {number, action.sa_handler};
  }

  llvm::SmallVector<Disposition> inherited =
      llvm::map_to_vector(Temporary::kSignals, getDisposition);
  llvm::InitLLVM init;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_COMMON_INITTOOL_H
