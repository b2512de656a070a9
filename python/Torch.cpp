//===- Torch.cpp - What the PyTorch back end needs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch.h"

#include "Descriptions.h"
#include "Export/Torch/Export.h"
#include "Pipelines/Stages.h"
#include "ReleaseGil.h"
#include "Session.h"
#include "Transforms/Layout/LayoutGraph.h"

#include "llvm/Support/xxhash.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <cstring>

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

/// Runs `nn-optimize`, for the devices of `options` or else for this CPU.
static OwningOpRef<ModuleOp> layOut(Session &session, const Options &options,
                                    bool allowsTF32) {
  OwningOpRef<ModuleOp> module = session.load({}, options);
  Settings settings(options);
  settings.allowTF32 = allowsTF32;
  if (!options.devices.empty())
    settings.target = "generic";
  PassManager pm(module->getContext());
  pm.enableVerifier(options.verifyEach);
  addOptimization(pm, settings);
  session.require(succeeded(pm.run(*module)));
  return module;
}

static void saveAsTorch(const nb::bytes &path, const nb::bytes &label,
                        const Options &options, bool allowsTF32,
                        const nb::bytes &output) {
  Session session(path, label, options.files);
  StringRef script = view(output);
  ReleaseGil unlocked;
  session.require(
      succeeded(exportTorch(*layOut(session, options, allowsTF32), script)));
}

/// Returns each result's `nn.permutation`, which is empty if it has none.
static Shapes chooseLayouts(const nb::bytes &path, const nb::bytes &label,
                            const Options &options, bool allowsTF32) {
  Session session(path, label, options.files);
  ReleaseGil unlocked;
  OwningOpRef<ModuleOp> module = layOut(session, options, allowsTF32);
  func::FuncOp func = *module->getOps<func::FuncOp>().begin();
  Shapes permutations(func.getNumResults());
  for (auto [number, permutation] : llvm::enumerate(permutations))
    if (auto order = func.getResultAttrOfType<DenseI64ArrayAttr>(
            number, nn::kPermutationAttrName))
      permutation = order.asArrayRef();
  return permutations;
}

/// Each row of `spans` is an address, a number of bytes, and a step. Unless the
/// step is 0, only one cache line is read at each.
static uint64_t hashMemory(
    const nb::ndarray<const uint64_t, nb::shape<-1, 3>, nb::c_contig> &spans) {
  constexpr size_t kLineBytes = 64;
  SmallVector<uint64_t> hashes;
  SmallVector<uint8_t, 0> lines;
  for (size_t row : llvm::seq(spans.shape(0))) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): PyTorch gives a number.
    ArrayRef bytes(reinterpret_cast<const uint8_t *>(spans(row, 0)),
                   spans(row, 1));
    if (size_t step = spans(row, 2); step && bytes.size() > kLineBytes) {
      // Copied first, the lines are fetched from memory many at a time.
      lines.resize_for_overwrite((bytes.size() / step + 1) * kLineBytes);
      for (size_t line : llvm::seq(lines.size() / kLineBytes))
        std::memcpy(&lines[line * kLineBytes],
                    &bytes[std::min(line * step, bytes.size() - kLineBytes)],
                    kLineBytes);
      bytes = lines;
    }
    hashes.push_back(llvm::xxh3_64bits(bytes));
  }
  return llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(hashes.data()),
               hashes.size_in_bytes()));
}

void mlir::nnopt::addTorchFunctions(nb::module_ &module) {
  module.def("choose_layouts", chooseLayouts)
      .def("export_torch", saveAsTorch)
      .def("hash_memory", hashMemory);
}
