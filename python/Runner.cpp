//===- Runner.cpp - Runs an executable on NumPy arrays --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runner.h"

#include "Execution/Diagnostics.h"
#include "ReleaseGil.h"
#include "Support/ElementTypes.h"

#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace nb = nanobind;

void mlir::nnopt::check(llvm::Error error) {
  if (!error)
    return;
  bool needsGeneral = error.isA<AssumptionError>();
  std::string message = makePrintable(llvm::toString(std::move(error)));
  if (needsGeneral)
    throw NeedsGeneralVariant(message);
  throw Failure(message);
}

namespace {
/// The `base` of a result's array.
struct Result {
  ResultBlock block;
  /// The rest is for a result that can grow. Only an array of this shape, which
  /// is the longest so far, may be extended in place. So extending one past
  /// twice does not overwrite the first result.
  SmallVector<int64_t, 4> shape = {};
  size_t axis = 0;
  int64_t capacity = 0;
  bool isBeingExtended = false;
};
} // namespace

struct Runner::Call {
  Call(Executable::Context context, size_t numInputs, size_t numOutputs)
      : context(std::move(context)), views(numInputs), extended(numInputs),
        inputs(numInputs), outputs(numOutputs), blocks(numOutputs) {}

  /// Lets go of the inputs and outputs.
  void clear() {
    for (Result *&result : extended)
      if (result)
        std::exchange(result, nullptr)->isBeingExtended = false;
    for (Py_buffer &view : views)
      PyBuffer_Release(&view);
    for (std::optional<ResultBlock> &block : blocks)
      block.reset();
  }

  Executable::Context context;
  std::vector<Py_buffer> views;
  /// For each input, what it may be extended in, or null.
  std::vector<Result *> extended;
  std::vector<NNOptRtTensor> inputs, outputs;
  std::vector<std::optional<ResultBlock>> blocks;
};

void Runner::addResultType(nb::module_ &module) {
  getbufferproc getBuffer = [](PyObject *self, Py_buffer *view, int flags) {
    const ResultBlock &block = nb::inst_ptr<Result>(self)->block;
    return PyBuffer_FillInfo(view, self, block.getData(),
                             static_cast<Py_ssize_t>(block.getBytes()),
                             /*readonly=*/0, flags);
  };
  static PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void *>(getBuffer)}, {}};
  // NOLINTNEXTLINE(bugprone-unused-raii): the module keeps the type.
  nb::class_<Result>(module, "Result", nb::type_slots(slots));
}

Runner::Runner(std::unique_ptr<Executable> compiled, std::string remarks)
    : executable(std::move(compiled)), remarks(std::move(remarks)) {
  nb::module_ numpy = nb::module_::import_("numpy");
  arrayType = numpy.attr("ndarray");
  auto getPort = [&](const TensorSpec &spec) {
    return Port{
        numpy.attr("dtype")(getElementInfo(spec.type).numpyName.data())};
  };
  llvm::append_range(inputPorts,
                     llvm::map_range(executable->getInputs(), getPort));
  llvm::append_range(outputPorts,
                     llvm::map_range(executable->getOutputs(), getPort));
}

Runner::~Runner() = default;

bool Runner::donate(size_t input, size_t output) {
  ArrayRef<TensorSpec> outputs = executable->getOutputs();
  if (output >= outputs.size() || !outputs[output].extension ||
      outputs[output].extension->input != input)
    return false;
  inputPorts[input].donatedAxis = outputs[output].extension->axis;
  return true;
}

/// Returns the strides, in bytes, of a tensor with room along `axis`.
static SmallVector<int64_t> getStrides(ArrayRef<int64_t> shape, size_t axis,
                                       int64_t capacity, size_t elementBytes) {
  SmallVector<int64_t> strides(shape.size());
  auto stride = static_cast<int64_t>(elementBytes);
  for (size_t i : llvm::reverse(llvm::seq(shape.size()))) {
    strides[i] = stride;
    stride *= i == axis ? capacity : shape[i];
  }
  return strides;
}

/// Returns whether `view` shows all of `result`, which can grow along `axis`.
static bool canGrowInPlace(const Result &result, const Py_buffer &view,
                           size_t axis) {
  if (result.capacity == 0 || result.axis != axis || result.isBeingExtended ||
      view.buf != result.block.getData() ||
      !llvm::equal(ArrayRef(view.shape, view.ndim), result.shape))
    return false;
  SmallVector<int64_t> strides =
      getStrides(result.shape, axis, result.capacity, view.itemsize);
  // A view may have wider elements than the result had.
  if (size_t(strides[0]) * (axis == 0 ? result.capacity : result.shape[0]) !=
      result.block.getBytes())
    return false;
  return llvm::all_of(llvm::seq(view.ndim), [&](int i) {
    return view.shape[i] == 1 || view.strides[i] == strides[i];
  });
}

bool Runner::bindInput(Call &call, size_t index, nb::handle array) const {
  const TensorSpec &spec = executable->getInputs()[index];
  const Port &port = inputPorts[index];
  if (!array.type().is(arrayType))
    return false;
  if (nb::object dtype = nb::getattr(array, dtypeName);
      !dtype.is(port.dtype) && !dtype.equal(port.dtype))
    return false;

  Py_buffer &view = call.views[index];
  PyBuffer_Release(&view);
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES) != 0)
    throw nb::python_error();
  ArrayRef shape(view.shape, view.ndim);
  if (!llvm::equal(shape, spec.shape, [](int64_t size, int64_t wanted) {
        return wanted < 0 || size == wanted;
      }))
    return false;

  NNOptRtTensor &tensor = call.inputs[index];
  tensor.data = view.buf;
  tensor.rank = shape.size();
  llvm::copy(shape, tensor.shape);
  tensor.capacity = 0;
  tensor.isDonated = port.donatedAxis.has_value();
  if (port.donatedAxis) {
    nb::object base = nb::getattr(array, baseName);
    while (base.type().is(arrayType))
      base = nb::getattr(base, baseName);
    if (Result *result =
            nb::isinstance<Result>(base) ? nb::inst_ptr<Result>(base) : nullptr;
        result && canGrowInPlace(*result, view, *port.donatedAxis)) {
      result->isBeingExtended = true;
      call.extended[index] = result;
      tensor.capacity = result->capacity;
      return true;
    }
  }
  return view.len == 0 ||
         (PyBuffer_IsContiguous(&view, 'C') &&
          reinterpret_cast<uintptr_t>(view.buf) % view.itemsize == 0);
}

static nb::object toTuple(ArrayRef<int64_t> numbers) {
  auto tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(numbers.size())));
  if (!tuple)
    throw nb::python_error();
  for (auto [index, number] : llvm::enumerate(numbers))
    PyTuple_SET_ITEM(tuple.ptr(), index, nb::int_(number).release().ptr());
  return tuple;
}

nb::object Runner::takeOutput(Call &call, size_t index) const {
  const TensorSpec &spec = executable->getOutputs()[index];
  const NNOptRtTensor &tensor = call.outputs[index];
  const nb::object &dtype = outputPorts[index].dtype;
  ArrayRef shape(tensor.shape, tensor.rank);
  if (llvm::is_contained(shape, 0))
    return arrayType(toTuple(shape), dtype);

  nb::object base;
  if (std::optional<ResultBlock> &block = call.blocks[index])
    base = nb::cast(Result{std::move(*block)});
  else if (Result *past = call.extended[spec.extension->input])
    base = nb::find(past);
  else // Nothing was added to an array of the caller's.
    return nb::borrow(call.views[spec.extension->input].obj).attr("copy")();
  if (!tensor.isDonated)
    return arrayType(toTuple(shape), dtype, base);

  Result &result = *nb::inst_ptr<Result>(base);
  result.shape.assign(shape.begin(), shape.end());
  result.axis = spec.extension->axis;
  result.capacity = tensor.capacity;
  return arrayType(toTuple(shape), dtype, base, /*offset=*/0,
                   toTuple(getStrides(shape, result.axis, result.capacity,
                                      spec.getElementBytes())));
}

template <typename Finish>
auto Runner::run(nb::handle inputs, nb::handle convert,
                 std::vector<double> *seconds, Finish finish) {
  nb::tuple values(inputs);
  if (values.size() != inputPorts.size())
    throw std::invalid_argument("the number of inputs is wrong");

  std::list<Call> taken;
  if (idle.empty())
    taken.emplace_back(check(executable->createContext()), inputPorts.size(),
                       outputPorts.size());
  else
    taken.splice(taken.begin(), idle, idle.begin());
  Call &call = taken.front();
  auto putBack = llvm::make_scope_exit([&] {
    call.clear();
    idle.splice(idle.begin(), taken);
  });

  for (size_t i = 0; i < values.size(); ++i)
    if (!bindInput(call, i, values[i]) &&
        !bindInput(call, i, convert(i, values[i])))
      throw std::invalid_argument("an input does not match the model's");

  size_t totalBytes = 0;
  auto allocate = [&](size_t output, const NNOptRtTensor &,
                      size_t bytes) -> void * {
    try {
      char *data = call.blocks[output].emplace(pool, bytes).getData();
      totalBytes += bytes;
      return poisonsOutputs ? std::memset(data, 0xFF, bytes) : data;
    } catch (const std::bad_alloc &) {
      return nullptr;
    }
  };
  bool hasRaised = false;
  llvm::Error error = [&] {
    ReleaseGil unlocked;
    llvm::Error outcome = call.context.runSized(
        call.inputs, call.outputs, allocate, seconds,
        [&] { return hasRaised = unlocked.handleSignals(); });
    if (!outcome)
      pool->endCall(totalBytes);
    return outcome;
  }();
  if (hasRaised) {
    llvm::consumeError(std::move(error));
    throw nb::python_error();
  }
  check(std::move(error));

  latestShapes.resize(inputPorts.size());
  for (auto [shape, input] : llvm::zip_equal(latestShapes, call.inputs))
    shape.assign(input.shape, input.shape + input.rank);
  return finish(call);
}

nb::list Runner::call(nb::handle inputs, nb::handle convert) {
  return run(inputs, convert, /*seconds=*/nullptr, [&](Call &ended) {
    nb::list results;
    for (size_t i = 0; i < outputPorts.size(); ++i)
      results.append(takeOutput(ended, i));
    return results;
  });
}

std::pair<std::vector<Layer>, std::vector<double>>
Runner::profile(nb::handle inputs, nb::handle convert) {
  std::vector<double> seconds;
  return run(inputs, convert, &seconds, [&](Call &ended) {
    return std::pair(ended.context.getLayers(), seconds);
  });
}
