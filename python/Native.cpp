//===- Native.cpp - The extension module nnopt._native --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thin layer: the package's Python files choose shapes and convert arrays.
// Names and paths cross as bytes, since they need not be UTF-8.
//
//===----------------------------------------------------------------------===//

#include "Descriptions.h"
#include "Execution/Diagnostics.h"
#include "Execution/Export/ToONNX.h"
#include "Execution/Roofline.h"
#include "Import/MLIR/Reader.h"
#include "Outline.h"
#include "ReleaseGil.h"
#include "Runner.h"
#include "Session.h"
#include "Snapshot.h"
#include "Support/MappedFiles.h"
#include "Torch.h"
#include "nnopt/Compiler/SharedLibrary.h"

#include "llvm/ADT/ScopeExit.h"

#include <malloc.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

static nb::dict listExternalFiles(const nb::bytes &path,
                                  const nb::bytes &label) {
  Session session(path, label);
  auto files = findExternalFiles(session.path, *session.context);
  session.require(succeeded(files));
  nb::dict result;
  for (const auto &[location, file] : *files)
    result[toBytes(location)] = toBytes(file);
  return result;
}

static nb::list readInputs(const nb::bytes &path, const nb::bytes &label,
                           const nb::dict &files) {
  Session session(path, label, files);
  std::optional<SmallVector<ModelInput>> inputs;
  {
    ReleaseGil unlocked;
    // Failing here stops the import, which would need the shapes.
    session.read([&](MutableArrayRef<ModelInput> declared) {
      inputs.emplace(declared);
      return failure();
    });
  }
  session.require(inputs.has_value());
  nb::list result;
  for (const ModelInput &input : *inputs)
    result.append(describe(input));
  return result;
}

/// Returns the outputs as the file declares them, without importing it.
static nb::list readOutputs(const nb::bytes &path, const nb::bytes &label,
                            const nb::dict &files) {
  Session session(path, label, files);
  ModelSource source = {session.path, &session.files};
  auto outputs = isIRPath(session.path)
                     ? readIROutputs(source, *session.context)
                     : readONNXOutputs(source, *session.context);
  session.require(succeeded(outputs));
  nb::list result;
  for (const ModelInput &output : *outputs)
    result.append(describe(output));
  return result;
}

static nb::dict readOutline(const nb::bytes &path, const nb::bytes &label,
                            const nb::dict &files) {
  Session session(path, label, files);
  FailureOr<nb::dict> outline =
      outlineModel({session.path, &session.files}, *session.context);
  session.require(succeeded(outline));
  return *outline;
}

/// Makes a runner of what `create` returns, which runs without the GIL.
template <typename Create>
static std::unique_ptr<Runner> createRunner(Create create,
                                            const std::string &remarks = {}) {
  std::unique_ptr<Executable> executable;
  {
    ReleaseGil unlocked;
    executable = create();
  }
  return std::make_unique<Runner>(std::move(executable), remarks);
}

static std::unique_ptr<Runner> compile(const nb::bytes &path,
                                       const nb::bytes &label,
                                       const Shapes &shapes,
                                       const Options &options) {
  // The allocator would otherwise keep the pages that the compiler has freed.
  auto trim = llvm::make_scope_exit([] { malloc_trim(0); });
  Session session(path, label, options.files);
  // A file on disk could change while the runner is in use.
  CompileOptions own = options;
  own.borrowsTables = !session.files.empty();
  CacheOptions cache = options.cache;
  for (auto [name, file] : options.files)
    cache.files.push_back(getContents(file));
  auto create = [&] {
    auto executable = Executable::compileCached(
        *session.context, [&] { return session.load(shapes, options); }, own,
        cache);
    session.require(executable != nullptr);
    return executable;
  };
  std::unique_ptr<Runner> runner = createRunner(create, session.messages);
  runner->files = options.files.attr("copy")();
  return runner;
}

/// Returns what the compiler said.
static std::string save(const nb::bytes &path, const nb::bytes &label,
                        const Shapes &shapes, const Options &options,
                        const nb::bytes &output, const std::string &targetCPU) {
  Session session(path, label, options.files);
  StringRef library = view(output);
  ReleaseGil unlocked;
  session.require(succeeded(compileToSharedLibrary(
      session.load(shapes, options), library, options, {targetCPU, {}})));
  return session.messages;
}

/// `shapes` go by the inputs' names. Returns the model if `output` is empty.
static nb::bytes convert(const nb::bytes &path, const nb::bytes &label,
                         const nb::dict &files, const nb::dict &shapes,
                         ConversionOptions options, const nb::bytes &output) {
  Session session(path, label, files);
  options.output = view(output);
  std::vector<std::pair<std::string, std::vector<int64_t>>> fixed;
  for (auto [name, shape] : shapes)
    fixed.emplace_back(view(nb::cast<nb::bytes>(name)),
                       nb::cast<std::vector<int64_t>>(shape));
  auto refine = [&](MutableArrayRef<ModelInput> inputs) -> LogicalResult {
    for (auto &entry : fixed) {
      auto *input = llvm::find_if(inputs, [&](const ModelInput &each) {
        return each.name == entry.first;
      });
      if (input == inputs.end())
        return emitError(UnknownLoc::get(session.context.get()))
               << "the model has no input '" << entry.first << "'";
      llvm::replace(entry.second, int64_t(-1), ShapedType::kDynamic);
      if (failed(setInputShape(inputs, input - inputs.begin(), entry.second)))
        return failure();
    }
    return success();
  };
  // Only a model from the disk has several files, and its label is its path.
  StringRef original = session.files.size() > 1 ? view(label) : "";
  FailureOr<ONNXFiles> result;
  {
    ReleaseGil unlocked;
    result = convertToONNX({session.path, &session.files}, *session.context,
                           refine, options);
    session.require(succeeded(result));
    if (!options.output.empty())
      check(saveONNX(*result, options.output, original));
  }
  return toBytes(options.output.empty() ? StringRef(result->model) : "");
}

static std::unique_ptr<Runner> load(const nb::bytes &path, int threads) {
  StringRef library = view(path);
  return createRunner(
      [&] { return check(Executable::load(library, threads)); });
}

static std::unique_ptr<Runner> loadFromMemory(nb::handle library,
                                              nb::handle weights, int threads) {
  std::pair contents(getContents(library), getContents(weights));
  return createRunner([&] {
    return check(
        Executable::loadFromMemory(contents.first, contents.second, threads));
  });
}

/// Takes each layer's operations, bytes, and bytes of weights.
static std::vector<double>
findLimits(const std::vector<std::vector<int64_t>> &works, int threads) {
  std::vector<Layer> layers;
  for (const std::vector<int64_t> &work : works)
    layers.push_back({{}, {}, {}, {}, {}, work.at(0), work.at(1), work.at(2)});
  CompileOptions options;
  options.threads = threads;
  ReleaseGil unlocked;
  return check(Roofline::measure(layers, options.getThreads())).seconds;
}

/// NumPy's own DLPack import refuses bf16.
static std::optional<nb::ndarray<nb::numpy, nb::ro>>
viewBFloat16(nb::ndarray<nb::ro, nb::device::cpu> array, nb::handle owner) {
  constexpr nb::dlpack::dtype kBFloat16 = {
      static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat), 16, 1};
  if (array.dtype() != kBFloat16)
    return std::nullopt;
  SmallVector<size_t> shape(array.shape_ptr(),
                            array.shape_ptr() + array.ndim());
  return nb::ndarray<nb::numpy, nb::ro>(array.data(), shape.size(),
                                        shape.data(), owner, array.stride_ptr(),
                                        nb::dtype<uint16_t>());
}

// NOLINTNEXTLINE(readability-identifier-naming): Python's names.
NB_MODULE(_native, module) {
  // A model may well outlive the interpreter, in a global or a daemon thread.
  nb::set_leak_warnings(false);
  ReleaseGil::prepareForExit();
  nb::exception<Failure> error(module, "Error", PyExc_RuntimeError);
  nb::exception<NeedsGeneralVariant> general(module, "NeedsGeneralVariant",
                                             error);
  Runner::addResultType(module);
  addTorchFunctions(module);

  nb::class_<Snapshot>(module, "Snapshot")
      .def(nb::new_([](int descriptor, const nb::bytes &folder) {
        return new Snapshot(descriptor, view(folder).str());
      }))
      .def("__bytes__",
           [](const Snapshot &self) {
             nb::bytes contents = toBytes(self.getBytes());
             noteWeightsCopied(contents.size());
             return contents;
           })
      .def("finish", &Snapshot::finish, nb::call_guard<ReleaseGil>());

  nb::enum_<CompileOptions::Variants>(module, "Variants")
      .value("BOTH", CompileOptions::Variants::Both)
      .value("USUAL", CompileOptions::Variants::Usual)
      .value("GENERAL", CompileOptions::Variants::General);

  nb::enum_<CompileOptions::Level>(module, "Level")
      .value("REFERENCE", CompileOptions::Level::Reference)
      .value("UNOPTIMIZED", CompileOptions::Level::Unoptimized)
      .value("OPTIMIZED", CompileOptions::Level::Optimized);
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("set_kernel_times", &Options::setKernelTimes)
      .def("use_cache", &Options::useCache)
      .def("cancel", &Options::cancel)
      .def_rw("files", &Options::files)
      .def_rw("level", &CompileOptions::level)
      .def_rw("variants", &CompileOptions::variants)
      .def_rw("threads", &CompileOptions::threads)
      .def_rw("devices", &CompileOptions::devices)
      .def_rw("force_data_format", &CompileOptions::forceDataFormat)
      .def_rw("strategy", &CompileOptions::strategy)
      .def_rw("strict_math", &CompileOptions::strictMath)
      .def_rw("tuning", &CompileOptions::tuning)
      .def_rw("kernels", &CompileOptions::kernels)
      .def_rw("precision", &CompileOptions::precision)
      .def_rw("disabled", &CompileOptions::disabled)
      .def_rw("explain", &CompileOptions::explain)
      .def_rw("verify_each", &CompileOptions::verifyEach);
  nb::enum_<Contrib>(module, "Contrib")
      .value("AUTO", Contrib::Auto)
      .value("KEEP", Contrib::Keep)
      .value("EXPAND", Contrib::Expand);
  nb::class_<ConversionOptions>(module, "ConversionOptions")
      .def(nb::init<>())
      .def_rw("optimizes", &ConversionOptions::optimizes)
      .def_rw("opset", &ConversionOptions::opset)
      .def_rw("contrib", &ConversionOptions::contrib)
      .def_rw("forces_external_data", &ConversionOptions::forcesExternalData);
  nb::class_<Runner>(module, "Runner")
      .def("call", &Runner::call)
      .def("donate", &Runner::donate)
      .def("profile",
           [](Runner &self, nb::handle inputs, nb::handle convert) {
             auto [layers, seconds] = self.profile(inputs, convert);
             return nb::make_tuple(describeLayers(layers), seconds);
           })
      .def("get_layers",
           [](Runner &self) {
             return describeLayers(self.executable->getLayers());
           })
      .def("get_inputs",
           [](Runner &self) { return describe(self.executable->getInputs()); })
      .def("get_outputs",
           [](Runner &self) { return describe(self.executable->getOutputs()); })
      .def_rw("poisons_outputs", &Runner::poisonsOutputs)
      .def_ro("latest_shapes", &Runner::latestShapes)
      .def_ro("remarks", &Runner::remarks);

  module.def("list_external_files", listExternalFiles)
      .def("get_element_types", getElementTypes)
      .def("accepts_shape", acceptsShape, nb::arg().none(), nb::arg())
      .def("narrow_shapes", narrowShapes)
      .def("read_inputs", readInputs)
      .def("read_outputs", readOutputs)
      .def("read_outline", readOutline)
      .def("compile", compile)
      .def("save", save)
      .def("convert_to_onnx", convert)
      .def("load", load)
      .def("load_from_memory", loadFromMemory)
      .def("find_limits", findLimits)
      .def("view_bfloat16", viewBFloat16);
}
