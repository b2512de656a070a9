//===- Readers.cpp - libFuzzer's entry points -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `--reader=NAME` picks what is fuzzed. A reader may refuse its input, but what
// it accepts must be valid, and must survive being written and read again.
//
//===----------------------------------------------------------------------===//

#include "Mutators.h"

#include "Core/Program/Files.h"
#include "Target/CPU/KernelTimes.h"
#include "nnopt-run/Npy.h"
#include "nnopt/Compiler/Model.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringMap.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>
#include <fstream>

using namespace mlir;
using namespace mlir::nnopt;
namespace runtime = ::nnopt::runtime;

static void require(bool condition, const char *expectation) {
  if (!condition)
    llvm::report_fatal_error(expectation);
}

/// Writes to the current folder, which fuzz.py has made for the purpose.
static const char *writeFile(const char *name, StringRef bytes) {
  std::ofstream(name, std::ios::binary) << std::string_view(bytes);
  return name;
}

static std::unique_ptr<MLIRContext> createContext() {
  auto context =
      std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler(
      [](Diagnostic &diagnostic) { diagnostic.str(); });
  return context;
}

static void readONNX(StringRef bytes) {
  std::unique_ptr<MLIRContext> context = createContext();
  auto fixShapes = [&](MutableArrayRef<ModelInput> inputs) {
    for (ModelInput &input : inputs) {
      SmallVector<int64_t> shape(input.type.getShape());
      llvm::replace(shape, ShapedType::kDynamic, int64_t{2});
      if (bytes.size() % 2)
        input.type = input.type.clone(shape);
    }
    return success();
  };
  if (auto module =
          importONNX(writeFile("model.onnx", bytes), *context, fixShapes))
    require(succeeded(verify(*module)), "the importer made invalid IR");
}

static void readIR(StringRef bytes) {
  std::unique_ptr<MLIRContext> context = createContext();
  context->loadDialect<mlir::dnnl::DNNLDialect, func::FuncDialect,
                       nn::NNDialect>();
  // The parser needs a null at the end.
  std::string text = bytes.str(), printed;
  if (auto module = parseSourceString<ModuleOp>(text, context.get())) {
    llvm::raw_string_ostream(printed) << *module;
    require(
        static_cast<bool>(parseSourceString<ModuleOp>(printed, context.get())),
        "printed IR does not parse");
  }
}

static void readArray(StringRef bytes) {
  auto array = llvm::expectedToOptional(readNpy(writeFile("array.npy", bytes)));
  if (!array)
    return;
  array->printSummary(llvm::nulls());
  for (ElementType type :
       {ElementType::Bool, ElementType::I16, ElementType::U64,
        ElementType::BF16, ElementType::F32})
    llvm::consumeError(array->convert(type).takeError());
  std::string written;
  llvm::raw_string_ostream os(written);
  llvm::cantFail(writeNpy(os, *array));
  auto again =
      llvm::expectedToOptional(readNpy(writeFile("array.npy", written)));
  require(again && again->getBytes() == array->getBytes() &&
              again->getSpec().shape == array->getSpec().shape,
          "the array changed");
}

static void readTuning(StringRef bytes) {
  const char *path = writeFile("tuning.json", bytes);
  if (auto times = llvm::expectedToOptional(nn::KernelTimes::read(path)))
    require(!llvm::errorToBool(times->write(path)) &&
                !llvm::errorToBool(nn::KernelTimes::read(path).takeError()),
            "the times cannot be read again");
}

template <typename Action>
static bool isAccepted(Action action) {
  try {
    action();
    return true;
  } catch (const std::exception &) {
    return false;
  }
}

/// Takes `bytes` as the weights of intact.so, as a library, and as a manifest
/// whose checksum is right.
static void readCompiledModel(StringRef bytes) {
  auto isIntact = [&](const char *name) {
    return (*llvm::MemoryBuffer::getFile(name))->getBuffer() == bytes;
  };
  static const bool linked = [] {
    std::filesystem::create_hard_link("intact.so", "weights.so");
    std::filesystem::create_hard_link("intact.weights", "library.weights");
    return true;
  }();
  writeFile("weights.weights", bytes);
  writeFile("library.so", bytes);
  require(linked && isAccepted([] {
                      runtime::loadProgram("weights.so", 1);
                    }) == isIntact("intact.weights") &&
              isAccepted([] { runtime::loadProgram("library.so", 1); }) ==
                  isIntact("intact.so"),
          "only intact files must load");

  const uint64_t trailer[] = {0, XXH3_64bits(bytes.data(), bytes.size()),
                              runtime::kFormatVersion};
  std::string signedBytes = bytes.str();
  signedBytes.append(reinterpret_cast<const char *>(trailer), sizeof(trailer));
  isAccepted([&] { runtime::readManifest(signedBytes + "nnopt.so"); });
}

namespace {
struct Reader {
  void (*read)(StringRef);
  void (*mutate)(std::string &, std::minstd_rand &);
};
} // namespace

static Reader reader;

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" {
size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  const llvm::StringMap<Reader> readers = {
      {"--reader=onnx", {readONNX, fuzz::mutateONNX}},
      {"--reader=ir", {readIR, fuzz::mutateText}},
      {"--reader=array", {readArray, nullptr}},
      {"--reader=compiled", {readCompiledModel, nullptr}},
      {"--reader=tuning", {readTuning, fuzz::mutateText}}};
  reader = readers.lookup(*argc > 1 ? (*argv)[1] : "");
  require(reader.read, "the first argument must be --reader=NAME");
  return 0;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  reader.read({data, size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t maxSize,
                               unsigned seed) {
  std::minstd_rand random(seed);
  if (!reader.mutate || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string bytes(data, size);
  reader.mutate(bytes, random);
  return bytes.copy(data, maxSize);
}
}
// NOLINTEND(readability-identifier-naming)
