//===- Program.cpp - A model that is ready to run -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Program.h"

#include "Core/Errors.h"
#include "Core/Pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <unordered_map>

using namespace nnopt::runtime;

void nnopt::runtime::checkStatus(NNOptRtStatus status) {
  if (status != NNOptRtSuccess)
    throw Failure(status, nnoptRtGetLastError());
}

void nnopt::runtime::discardPages(std::string_view bytes) {
  size_t page = sysconf(_SC_PAGESIZE);
  size_t skipped = -reinterpret_cast<uintptr_t>(bytes.data()) % page;
  if (bytes.size() >= skipped + page)
    madvise(const_cast<char *>(bytes.data()) + skipped,
            (bytes.size() - skipped) / page * page, MADV_DONTNEED);
}

namespace {
/// A call of nnoptRtAddKernel that has been put off.
struct PendingKernel {
  const char *description;
  std::vector<const void *> constants;
  NNOptRtModel *model = nullptr;
  /// The share of its variant's kernels that come before it.
  double progress = 0;
};

struct Recording {
  std::vector<PendingKernel> kernels;
  bool isComplete = true;
};

/// Hands weights to the kernels, and releases each after its last one.
class WeightFeeder {
public:
  explicit WeightFeeder(const std::function<void(std::string_view)> &release)
      : release(release) {}

  void declare(std::string_view weight) {
    size_t &bytes = weights[weight.data()].bytes;
    bytes = std::max(bytes, weight.size());
  }

  void expect(const PendingKernel &kernel) {
    for (const void *constant : kernel.constants)
      if (Source *source = find(constant))
        ++source->usesLeft;
  }

  void add(PendingKernel &kernel);

private:
  struct Source {
    size_t bytes = 0, usesLeft = 0;
  };

  /// Returns null for a constant that is part of the code.
  Source *find(const void *constant) {
    auto found = constant ? weights.find(constant) : weights.end();
    return found == weights.end() ? nullptr : &found->second;
  }

  void endUse(const void *constant) {
    if (Source *source = find(constant); source && --source->usesLeft == 0)
      release({static_cast<const char *>(constant), source->bytes});
  }

  /// Returns an aligned copy of a kernel's constant number `position`.
  const void *copy(size_t position, const void *constant, size_t bytes);

  const std::function<void(std::string_view)> &release;
  std::unordered_map<const void *, Source> weights;
  /// For each position, a buffer and its size. Fresh pages would cost more than
  /// the copying.
  std::vector<std::pair<Pages, size_t>> copies;
};
} // namespace

const void *WeightFeeder::copy(size_t position, const void *constant,
                               size_t bytes) {
  copies.resize(std::max(copies.size(), position + 1));
  auto &[pages, size] = copies[position];
  // One large weight should not leave its room behind.
  constexpr size_t kMaxSpareBytes = 16 << 20;
  if (!pages || size < bytes || size > bytes + kMaxSpareBytes) {
    pages.reset();
    pages = allocatePages(bytes);
    size = bytes;
  }
  std::copy_n(static_cast<const char *>(constant), bytes, pages.get());
  return pages.get();
}

void WeightFeeder::add(PendingKernel &kernel) {
  std::vector<const void *> borrowed;
  for (size_t i = 0; i < kernel.constants.size(); ++i) {
    const void *constant = kernel.constants[i];
    Source *source = find(constant);
    if (source && reinterpret_cast<uintptr_t>(constant) % alignof(float) != 0) {
      kernel.constants[i] = copy(i, constant, source->bytes);
      endUse(constant);
    } else {
      borrowed.push_back(constant);
    }
  }
  nnoptRtAddKernel(kernel.model, kernel.description, kernel.constants.data());
  for (const void *constant : borrowed)
    endUse(constant);
}

static void recordKernel(void *state, const char *description,
                         const void *const *constants) noexcept {
  auto &recording = *static_cast<Recording *>(state);
  // Each tensor of a description starts with this sign.
  std::string_view text = description;
  const void *const *end =
      constants + std::count(text.begin(), text.end(), '%');
  try {
    recording.kernels.push_back({description, std::vector(constants, end)});
  } catch (const std::bad_alloc &) {
    recording.isComplete = false;
  }
}

static auto createEmptyModel(int threads) {
  NNOptRtModel *created = nullptr;
  checkStatus(nnoptRtCreateModel(threads, &created));
  return decltype(Program::Variant::kernels)(created, nnoptRtDestroyModel);
}

static std::vector<PendingKernel> listKernels(const Program::Loading &loading) {
  std::vector<const void *> table;
  table.reserve(loading.weights.size());
  for (std::string_view weight : loading.weights)
    table.push_back(weight.data());

  Recording recording;
  auto model = createEmptyModel(/*threads=*/1);
  nnoptRtRecordKernels(model.get(), recordKernel, &recording);
  using LoadFunction = NNOptRtStatus (*)(NNOptRtModel *, const void *const *);
  checkStatus(reinterpret_cast<LoadFunction>(loading.function)(model.get(),
                                                               table.data()));
  if (!recording.isComplete)
    throw std::bad_alloc();
  return std::move(recording.kernels);
}

void Program::createKernels(
    const std::vector<Loading> &loadings, int threads,
    const std::function<void(std::string_view)> &release) {
  WeightFeeder feeder(release);
  std::vector<PendingKernel> pending;
  for (size_t variant = 0; variant < loadings.size(); ++variant) {
    for (std::string_view weight : loadings[variant].weights)
      feeder.declare(weight);
    variants[variant].kernels = createEmptyModel(threads);
    std::vector<PendingKernel> own = listKernels(loadings[variant]);
    for (size_t i = 0; i < own.size(); ++i) {
      own[i].model = variants[variant].kernels.get();
      own[i].progress = double(i) / double(own.size());
      feeder.expect(own[i]);
      pending.push_back(std::move(own[i]));
    }
  }

  // The variants go in step, since they share their weights.
  std::stable_sort(pending.begin(), pending.end(),
                   [](const PendingKernel &left, const PendingKernel &right) {
                     return left.progress < right.progress;
                   });
  for (PendingKernel &kernel : pending)
    feeder.add(kernel);
  for (Variant &variant : variants)
    checkStatus(nnoptRtFinishLoad(variant.kernels.get()));
}
