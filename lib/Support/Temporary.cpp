//===- Temporary.cpp - A path that is not left behind ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/Temporary.h"

#include "llvm/ADT/STLExtras.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <vector>

using mlir::nnopt::DeferSignals;
using mlir::nnopt::Temporary;

/// Set while a thread uses `temporaries` or defers signals. A handler cannot
/// wait for that thread, so it leaves its signal in `pendingSignal` instead.
static std::atomic_flag isBusy = ATOMIC_FLAG_INIT;
static std::atomic<int> pendingSignal = 0;
/// Never destroyed, since a thread may still use it while the process exits.
static auto &temporaries = *new std::vector<const Temporary *>();
/// A forked child inherits the list, but not the duty.
static pid_t owner = 0;

/// Makes only calls that a signal handler may.
static void removePath(const char *path) {
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) {
    unlink(path);
    return;
  }
  // Another thread, or the linker, may still be adding files.
  constexpr int kMaxAttempts = 8;
  for (int attempt = 0; attempt < kMaxAttempts && rmdir(path) != 0; ++attempt) {
    lseek(folder, 0, SEEK_SET);
    alignas(dirent64) char entries[4096];
    while (long size = std::max(
               syscall(SYS_getdents64, folder, entries, sizeof(entries)), 0L)) {
      for (long offset = 0; offset < size;) {
        const auto *entry = reinterpret_cast<dirent64 *>(entries + offset);
        unlinkat(folder, entry->d_name, 0);
        offset += entry->d_reclen;
      }
    }
  }
  close(folder);
}

static void removeOwnPaths() {
  if (owner == getpid())
    for (const Temporary *temporary : temporaries)
      removePath(temporary->path.c_str());
}

static void handleSignal(int number) {
  pendingSignal = number;
  if (isBusy.test_and_set())
    return;
  removeOwnPaths();
  std::signal(number, SIG_DFL);
  kill(getpid(), number);
}

/// Replaces the handler `from`, for each signal that has it.
static void swapHandlers(void (*from)(int), void (*to)(int)) {
  for (int number : Temporary::kSignals)
    if (struct sigaction current = {};
        sigaction(number, nullptr, &current) == 0 && current.sa_handler == from)
      std::signal(number, to);
}

DeferSignals::DeferSignals() {
  while (isBusy.test_and_set())
    usleep(100);
}

DeferSignals::~DeferSignals() {
  isBusy.clear();
  if (int number = pendingSignal)
    handleSignal(number);
}

Temporary::Temporary(std::string path) : path(std::move(path)) {
  DeferSignals deferred;
  if (std::exchange(owner, getpid()) != getpid())
    temporaries.clear();
  temporaries.push_back(this);
  swapHandlers(SIG_DFL, handleSignal);
}

Temporary::~Temporary() {
  removePath(path.c_str());
  DeferSignals deferred;
  llvm::erase(temporaries, this);
  if (temporaries.empty())
    swapHandlers(handleSignal, SIG_DFL);
}

void Temporary::removeAll() {
  // This very thread may have failed while it was busy, so the wait has an end.
  constexpr int kMaxWaits = 1000;
  int waits = 0;
  while (isBusy.test_and_set() && ++waits < kMaxWaits)
    usleep(100);
  removeOwnPaths();
  if (waits < kMaxWaits)
    isBusy.clear();
}
