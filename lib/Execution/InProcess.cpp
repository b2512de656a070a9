//===- InProcess.cpp - Loads a lowered model into this process ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/InProcess.h"

#include "Core/Pages.h"
#include "Execution/JIT.h"
#include "Execution/PageWarmer.h"
#include "Support/MappedFiles.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::nnopt;

namespace {
/// Hands the modules' weights to a program, and lets go of each once the
/// program has its own form of it. So the two forms never add up.
class WeightMover {
public:
  /// The program will read the `borrowed` weights in place.
  WeightMover(const LoweredModel &model, bool ownsBlobs,
              const DenseSet<Attribute> &borrowed);

  void createKernels(runtime::Program &program, ArrayRef<void *> loadFunctions,
                     int threads);
  void copyKeptWeights(runtime::Program &program);

private:
  /// Notes that the kernels, or one table of generated code, have read `bytes`.
  void release(std::string_view bytes);

  using Weights = std::vector<nn::ConstantData>;
  /// For each variant.
  SmallVector<Weights, 2> packed, kept;

  struct Blob {
    AsmResourceBlob *blob;
    int keptUses;
  };
  /// Those that may be freed, by the address of their data.
  DenseMap<const char *, Blob> blobs;
  DenseMap<const char *, runtime::Pages> splats;
  const DenseSet<Attribute> &borrowed;
};
} // namespace

WeightMover::WeightMover(const LoweredModel &model, bool ownsBlobs,
                         const DenseSet<Attribute> &borrowed)
    : borrowed(borrowed) {
  auto addBlobs = [&](const Weights &weights, int keptUses) {
    for (const nn::ConstantData &weight : weights) {
      auto resource =
          dyn_cast<DenseResourceElementsAttr>(weight.getAttribute());
      if (!resource || !ownsBlobs)
        continue;
      Blob &entry = blobs[weight.getBytes().data()];
      entry.blob = resource.getRawHandle().getBlob();
      entry.keptUses += keptUses;
    }
  };
  for (auto [number, module] : llvm::enumerate(model.variants)) {
    packed.push_back(getWeights(*module, runtime::getLoadSymbol(number)));
    kept.push_back(getWeights(*module, runtime::kRunSymbols[number]));
    addBlobs(packed.back(), /*keptUses=*/0);
    addBlobs(kept.back(), /*keptUses=*/1);
  }
}

void WeightMover::release(std::string_view bytes) {
  noteWeightsCopied(bytes.size());
  const char *address = StringRef(bytes).begin();
  splats.erase(address);
  auto found = blobs.find(address);
  if (found == blobs.end() || found->second.keptUses > 0)
    return;
  AsmResourceBlob blob = std::exchange(*found->second.blob, {});
  blobs.erase(found);
  // A blob that may be changed is on the heap, and not part of a file.
  if (blob.isMutable())
    runtime::discardPages({blob.getData().data(), blob.getData().size()});
}

static void copyElements(const nn::ConstantData &weight, char *next) {
  writeElements(weight,
                [&](ArrayRef<char> bytes) { next = llvm::copy(bytes, next); });
}

void WeightMover::createKernels(runtime::Program &program,
                                ArrayRef<void *> loadFunctions, int threads) {
  std::vector<runtime::Program::Loading> loadings;
  for (auto [function, weights] : llvm::zip_equal(loadFunctions, packed)) {
    loadings.push_back({function, {}});
    for (const nn::ConstantData &weight : weights) {
      size_t bytes = nn::getSizeInBytes(weight.getType());
      const char *data = weight.getBytes().data();
      if (weight.isSplat()) {
        runtime::Pages pages = runtime::allocatePages(bytes);
        copyElements(weight, pages.get());
        data = pages.get();
        splats[data] = std::move(pages);
      }
      loadings.back().weights.emplace_back(data, bytes);
    }
  }
  program.createKernels(loadings, threads,
                        [&](std::string_view bytes) { release(bytes); });
}

void WeightMover::copyKeptWeights(runtime::Program &program) {
  runtime::WeightPool pool;
  DenseMap<Attribute, runtime::Weight> copies;
  for (auto [variant, weights] : llvm::zip_equal(program.variants, kept)) {
    for (const nn::ConstantData &weight : weights) {
      runtime::Weight &copy = copies[weight.getAttribute()];
      if (!copy && borrowed.contains(weight.getAttribute())) {
        AsmResourceBlob *blob =
            cast<DenseResourceElementsAttr>(weight.getAttribute())
                .getRawHandle()
                .getBlob();
        copy = {std::make_shared<AsmResourceBlob>(std::exchange(*blob, {})),
                weight.getBytes().data()};
      }
      if (!copy)
        copy = pool.add(nn::getSizeInBytes(weight.getType()),
                        [&](char *bytes) { copyElements(weight, bytes); });
      variant.weights.push_back(copy);

      ArrayRef<char> bytes = weight.getBytes();
      if (auto found = blobs.find(bytes.data()); found != blobs.end())
        --found->second.keptUses;
      release({bytes.data(), bytes.size()});
    }
  }
}

static llvm::Expected<runtime::Program>
loadInProcess(LoweredModel model, const CompileOptions &options,
              const DenseSet<Attribute> &borrowed,
              std::optional<PageWarmer> &warmer, CompilationObserver observe) {
  runtime::Program program;
  program.manifest = model.manifest;
  bool vectorize = options.level != CompileOptions::Level::Reference;
  SmallVector<void *> loadFunctions;
  SmallVector<SmallString<0>, 2> objects;
  for (OwningOpRef<ModuleOp> &module : model.variants) {
    llvm::raw_svector_ostream stream(objects.emplace_back());
    if (llvm::Error error = emitHostObject(*module, vectorize, stream))
      return error;
    if (llvm::Error error = linkVariant(objects.back(), program)
                                .moveInto(loadFunctions.emplace_back()))
      return error;
    if (llvm::Error error = checkCancelled(options))
      return error;
  }
  if (observe)
    observe(model, objects, borrowed);

  warmer.reset();
  WeightMover mover(model, options.ownsContext, borrowed);
  // The weights are in the context, and the IR can make room for them.
  model.variants.clear();
  if (llvm::Error error = catchErrors([&] {
        mover.createKernels(program, loadFunctions, options.getThreads());
        mover.copyKeptWeights(program);
      }))
    return error;
  return program;
}

/// Returns the tables that are better left in their file. A decoder's is often
/// tied to its last matmul, whose packed form is then the only copy.
static DenseSet<Attribute> findLargeTables(ModuleOp module) {
  constexpr size_t kMinTableBytes = 4 << 20;
  DenseSet<Attribute> tables;
  module.walk([&](nn::GatherOp op) {
    auto table = nn::ConstantData::match(op.getInput());
    if (table && op.getAxis() == 0 &&
        table->getBytes().size() >= kMinTableBytes &&
        isa<DenseResourceElementsAttr>(table->getAttribute()))
      tables.insert(table->getAttribute());
  });
  return tables;
}

static size_t countWeightBytes(ModuleOp module,
                               const DenseSet<Attribute> &borrowed) {
  size_t bytes = 0;
  module.walk([&](nn::ConstantOp op) {
    auto data = nn::ConstantData::get(op.getValue());
    if (data && !borrowed.contains(op.getValue()))
      bytes += data->getBytes().size();
  });
  return bytes;
}

FailureOr<runtime::Program>
mlir::nnopt::compileInProcess(OwningOpRef<ModuleOp> module,
                              const CompileOptions &options,
                              CompilationObserver observe) {
  Location loc = UnknownLoc::get(module->getContext());
  DenseSet<Attribute> borrowed;
  if (options.borrowsTables && options.ownsContext)
    borrowed = findLargeTables(*module);
  // The passes leave all cores but one idle.
  std::optional<PageWarmer> warmer;
  if (options.getThreads() > 1)
    warmer.emplace(countWeightBytes(*module, borrowed));

  FailureOr<LoweredModel> lowered = lowerModel(std::move(module), options);
  if (failed(lowered))
    return failure();
  auto program =
      loadInProcess(std::move(*lowered), options, borrowed, warmer, observe);
  if (!program)
    return emitError(loc) << toString(program.takeError());
  return std::move(*program);
}
