//===- FlushScope.cpp - Takes denormal numbers for zero -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/FlushScope.h"

#include "Core/OpenMP.h"

#include <optional>
#include <utility>

using namespace nnopt::runtime;

#ifdef __x86_64__
/// MXCSR's bits for flushing results, and for operands.
static constexpr uint32_t kFlushBits = 1 << 15 | 1 << 6;
static uint32_t getFloatMode() { return __builtin_ia32_stmxcsr(); }
static void setFloatMode(uint32_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
// It is x86 processors that are slow on denormals.
static constexpr uint32_t kFlushBits = 0;
static uint32_t getFloatMode() { return 0; }
static void setFloatMode(uint32_t) {}
#endif

/// What a member of the team had before. One that is started meanwhile has
/// none.
static thread_local std::optional<uint32_t> ownMode;

static void flushOnThisThread() {
  ownMode = getFloatMode();
  setFloatMode(*ownMode | kFlushBits);
}

FlushScope::FlushScope(int threads)
    : threads(OpenMP::get().sharesFloatMode ? 1 : threads),
      callerMode(getFloatMode()) {
  if (this->threads > 1)
    OpenMP::get().parallel(threads, [] { flushOnThisThread(); });
  else
    setFloatMode(callerMode | kFlushBits);
}

FlushScope::~FlushScope() {
  if (threads > 1)
    OpenMP::get().parallel(threads, [&] {
      setFloatMode(std::exchange(ownMode, std::nullopt).value_or(callerMode));
    });
  else
    setFloatMode(callerMode);
}
