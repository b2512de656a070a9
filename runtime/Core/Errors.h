//===- Errors.h - From exceptions to status codes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_ERRORS_H
#define NNOPT_RUNTIME_CORE_ERRORS_H

#include "nnopt/Runtime/CompiledModel.h"

#include <stdexcept>
#include <string>

namespace nnopt::runtime {

/// An exception that says which status it is to become.
struct Failure : std::runtime_error {
  Failure(NNOptRtStatus status, const std::string &message)
      : std::runtime_error(message), status(status) {}
  NNOptRtStatus status;
};

void setLastError(const char *message) noexcept;

/// Makes the exception that is being handled the last error.
NNOptRtStatus reportException(const char *subject) noexcept;

/// Runs `action`, and turns whatever it throws into a status and a message.
template <typename Action>
NNOptRtStatus guard(const char *subject, Action action) noexcept {
  try {
    action();
    return NNOptRtSuccess;
  } catch (const std::exception &) {
    return reportException(subject);
  }
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_ERRORS_H
