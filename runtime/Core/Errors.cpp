//===- Errors.cpp - From exceptions to status codes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Errors.h"

#include <cstdio>

// A fixed buffer, so that reporting a failed allocation needs none.
static thread_local char lastError[1024];

const char *nnoptRtGetLastError() { return lastError; }

void nnopt::runtime::setLastError(const char *message) noexcept {
  std::snprintf(lastError, sizeof(lastError), "%s", message);
}

NNOptRtStatus nnopt::runtime::reportException(const char *subject) noexcept {
  auto report = [&](NNOptRtStatus status, const char *cause) {
    std::snprintf(lastError, sizeof(lastError), "%s (%s)", cause, subject);
    return status;
  };
  try {
    throw;
  } catch (const Failure &error) {
    return report(error.status, error.what());
  } catch (const std::invalid_argument &error) {
    return report(NNOptRtInvalidArgument, error.what());
  } catch (const std::bad_alloc &) {
    return report(NNOptRtOutOfMemory, "out of memory");
  } catch (const std::exception &error) {
    return report(NNOptRtInternalError, error.what());
  }
}
