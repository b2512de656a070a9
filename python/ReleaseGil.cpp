//===- ReleaseGil.cpp - Runs C++ while Python goes on, or exits -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReleaseGil.h"

#include "Support/Temporary.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

using namespace std::chrono_literals;
using mlir::nnopt::ReleaseGil;

/// The threads that are running C++ without the GIL.
static std::atomic<int> busyThreads = 0;

/// exit() is about to destroy the globals of LLVM and oneDNN. If a thread does
/// not soon stop using them, the process ends without that.
static void waitForThreads(int status, void *) {
  auto deadline = std::chrono::steady_clock::now() + 500ms;
  while (busyThreads > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
  if (busyThreads == 0)
    return;
  mlir::nnopt::Temporary::removeAll();
  std::fflush(nullptr);
  std::_Exit(status);
}

void ReleaseGil::prepareForExit() {
  // Handlers run latest first, so this one is added only as Python ends.
  Py_AtExit([] {
    if (busyThreads > 0)
      on_exit(waitForThreads, nullptr);
  });
  pthread_atfork(nullptr, nullptr, [] { busyThreads = 0; });
}

ReleaseGil::ReleaseGil() {
  ++busyThreads;
  state = PyEval_SaveThread();
}

ReleaseGil::~ReleaseGil() {
  --busyThreads;
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Before 3.14, an exiting interpreter ends a thread that asks for the GIL
    // by unwinding its stack, which would abort here. Later ones do this too.
    while (true)
      pause();
  }
}

bool ReleaseGil::handleSignals() {
  // Another thread would gain nothing, and could be ended for asking.
  if (syscall(SYS_gettid) != getpid())
    return false;
  PyEval_RestoreThread(state);
  bool hasRaised = PyErr_CheckSignals() != 0;
  state = PyEval_SaveThread();
  return hasRaised;
}
