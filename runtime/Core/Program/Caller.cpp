//===- Caller.cpp - Runs a program ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Caller.h"

#include "Core/Program/Tensors.h"

#include <cstdlib>
#include <cstring>

using namespace nnopt::runtime;

/// Kernels take null for a mistake, even where they touch nothing.
static void *replaceNull(void *data) {
  alignas(64) static char nothing;
  return data ? data : &nothing;
}

static void setShape(NNOptRtTensor &tensor, const int64_t *shape, size_t rank) {
  tensor.rank = rank;
  std::copy_n(shape, rank, tensor.shape);
  tensor.capacity = tensor.isDonated = 0;
}

Caller::Caller(const Program &program)
    : program(program), instances(program.variants.size()),
      inputExtensions(manifest.inputs.size()),
      fixedInputs(manifest.inputs.size()),
      fixedOutputs(manifest.outputs.size()),
      inputShapes(manifest.inputs.size()) {
  for (const Manifest::Tensor &output : manifest.outputs)
    outputTypes.push_back({static_cast<int64_t>(output.elementBytes),
                           static_cast<int64_t>(output.shape.size())});
  for (const Manifest::Extension &extension : manifest.variants[0].extensions)
    inputExtensions[extension.of.input] = &extension.of;
  allocated.reserve(manifest.outputs.size());
  getInstance();
}

Caller::Instance &Caller::getInstance() {
  if (instances[variant].context)
    return instances[variant];

  const Manifest::Variant &described = manifest.variants[variant];
  Instance instance;
  NNOptRtContext *context = nullptr;
  checkStatus(nnoptRtCreateContext(program.variants[variant].kernels.get(),
                                   described.arenaBytes, &context));
  instance.context.reset(context);

  instance.buffers.resize(manifest.inputs.size() + manifest.outputs.size());
  for (const Weight &weight : program.variants[variant].weights)
    instance.buffers.push_back(const_cast<char *>(weight.get()));
  instance.buffers.push_back(nnoptRtGetArena(context));

  instance.extensions.resize(manifest.outputs.size());
  instance.isInputExtended.resize(manifest.inputs.size());
  for (const Manifest::Extension &extension : described.extensions) {
    instance.extensions[extension.output] = &extension.of;
    instance.isInputExtended[extension.of.input] = true;
  }
  return instances[variant] = std::move(instance);
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

bool Caller::allocate(size_t output, size_t bytes) {
  constexpr size_t kAlignment = 64;
  void *&data = outputs[output].data;
  if (options.allocate)
    data = options.allocate(options.state, output, &outputs[output], bytes);
  else
    allocated.push_back(data = std::aligned_alloc(
                            kAlignment, (bytes / kAlignment + 1) * kAlignment));
  if (!data && bytes != 0)
    refused = output;
  return !refused;
}

bool Caller::allocateDense(size_t output, const int64_t *shape, size_t bytes) {
  setShape(outputs[output], shape, outputTypes[output].rank);
  return allocate(output, bytes);
}

bool Caller::extend(size_t output, const int64_t *shape,
                    NNOptRtExtension extension) {
  const NNOptRtTensor &past = inputs[extension.input];
  NNOptRtTensor &tensor = outputs[output];
  size_t elementBytes = outputTypes[output].elementBytes;
  int64_t entries = shape[extension.axis];
  setShape(tensor, shape, past.rank);

  if (past.isDonated) {
    tensor.isDonated = 1;
    tensor.capacity = std::max(past.capacity, past.shape[extension.axis]);
    tensor.data = past.data;
    if (entries <= tensor.capacity)
      return true;
    // Growing by a share of the size copies each entry only a few times.
    constexpr int64_t kMinSpareEntries = 32;
    tensor.capacity = entries + std::max(entries / 2, kMinSpareEntries);
  }
  if (!allocate(output, Rows(tensor, extension.axis, elementBytes).getBytes()))
    return false;
  Rows(past, extension.axis, elementBytes)
      .copyTo({tensor, extension.axis, elementBytes},
              instances[variant].context.get());
  return true;
}

static bool canExtend(const NNOptRtTensor &past, const int64_t *shape,
                      size_t axis) {
  for (size_t i = 0; i < past.rank; ++i)
    if (i == axis ? shape[i] < past.shape[i] : shape[i] != past.shape[i])
      return false;
  return true;
}

NNOptRtStatus Caller::provideOutput(void *self, int64_t output,
                                    const int64_t *shape, size_t bytes,
                                    NNOptRtAllocation *allocation) noexcept {
  auto &caller = *static_cast<Caller *>(self);
  const NNOptRtExtension *extension =
      caller.instances[caller.variant].extensions[output];
  if (extension &&
      !canExtend(caller.inputs[extension->input], shape, extension->axis)) {
    allocation->error = "the result does not extend its first operand";
    return NNOptRtInvalidArgument;
  }
  if (!(extension ? caller.extend(output, shape, *extension)
                  : caller.allocateDense(output, shape, bytes)))
    return NNOptRtOutOfMemory;

  const NNOptRtTensor &tensor = caller.outputs[output];
  allocation->data = tensor.data;
  if (extension)
    allocation->capacity = std::max(tensor.capacity, shape[extension->axis]);
  return NNOptRtSuccess;
}

std::string Caller::describeShortage(size_t output) const {
  return "out of memory for the output '" + manifest.outputs[output].name + "'";
}

//===----------------------------------------------------------------------===//
// Runs
//===----------------------------------------------------------------------===//

void Caller::checkCounts(size_t numInputs, size_t numOutputs) const {
  if (numInputs != manifest.inputs.size() ||
      numOutputs != manifest.outputs.size())
    throw std::invalid_argument(
        "expected " + std::to_string(manifest.inputs.size()) + " inputs and " +
        std::to_string(manifest.outputs.size()) + " outputs");
}

void Caller::checkCapacity(size_t input) const {
  const NNOptRtTensor &tensor = inputs[input];
  const NNOptRtExtension *extension = inputExtensions[input];
  const char *fault = nullptr;
  if (!extension && (tensor.capacity != 0 || tensor.isDonated))
    fault = "is extended by no output, so it cannot be donated or have a "
            "capacity";
  else if (tensor.capacity != 0 &&
           tensor.capacity < tensor.shape[extension->axis])
    fault = "has a capacity below its size";
  else if (tensor.capacity != 0 &&
           countElements(tensor) /
                   double(std::max<int64_t>(tensor.shape[extension->axis], 1)) *
                   double(tensor.capacity) >
               kMaxTensorElements)
    fault = "has a capacity that passes the limit of 2^40 elements";
  if (fault)
    throw std::invalid_argument("input '" + manifest.inputs[input].name + "' " +
                                fault);
}

/// The general variant may read an input that the first one only extends.
void *Caller::getDenseInput(size_t input, std::vector<Pages> &temporaries) {
  Instance &instance = instances[variant];
  if (inputs[input].capacity == 0 || instance.isInputExtended[input])
    return inputs[input].data;
  Rows rows(inputs[input], inputExtensions[input]->axis,
            manifest.inputs[input].elementBytes);
  Rows dense = rows;
  dense.capacity = dense.entries;
  dense.data = temporaries.emplace_back(allocatePages(dense.getBytes())).get();
  rows.copyTo(dense, instance.context.get());
  return dense.data;
}

static size_t getStaticBytes(const std::vector<int64_t> &shape, size_t bytes) {
  for (int64_t size : shape)
    bytes *= size;
  return bytes;
}

std::string Caller::describeFailure() const {
  std::string cause =
      refused ? describeShortage(*refused) : nnoptRtGetLastError();
  std::string shapes = describeOpenInputs(manifest.inputs, inputs);
  // Generated code starts with the bare name, which could be an input's.
  bool namesBoth = !shapes.empty() && cause[0] == '\'';
  return (namesBoth ? "node " : "") + cause + shapes;
}

bool Caller::tryVariant(std::vector<double> *layerSeconds) {
  const Manifest::Variant &described = manifest.variants[variant];
  Instance &instance = getInstance();
  std::vector<Pages> temporaries;
  size_t numInputs = manifest.inputs.size();
  for (size_t i = 0; i < numInputs; ++i)
    instance.buffers[i] = replaceNull(getDenseInput(i, temporaries));

  // An output may owe its shape to the assumptions. It goes through a
  // temporary, since the allocator must not be asked twice.
  std::vector<std::pair<size_t, size_t>> provisional;
  for (size_t i = 0; i < manifest.outputs.size(); ++i) {
    void *data = outputs[i].data;
    const std::vector<int64_t> &shape = described.outputShapes[i];
    if (isOpen(manifest.outputs[i].shape) && !isOpen(shape)) {
      size_t bytes = getStaticBytes(shape, outputTypes[i].elementBytes);
      provisional.emplace_back(i, bytes);
      data = temporaries.emplace_back(allocatePages(bytes)).get();
    }
    instance.buffers[numInputs + i] = replaceNull(data);
  }

  if (layerSeconds) {
    layerSeconds->assign(
        described.layers.size() + described.typicalSizes.size(), 0);
    nnoptRtProfileNextRun(instance.context.get(), layerSeconds->data());
  }
  NNOptRtCall call = {inputShapes.data(), outputTypes.data(), provideOutput,
                      this, /*shouldStop=*/nullptr};
  if (options.shouldStop)
    call.shouldStop = [](void *self) {
      const NNOptRtRunOptions &own = static_cast<Caller *>(self)->options;
      return own.shouldStop(own.state);
    };
  int32_t brokeAssumption = 0;
  NNOptRtStatus status = nnoptRtInvoke(
      instance.context.get(),
      reinterpret_cast<NNOptRtEntry>(program.variants[variant].runFunction),
      instance.buffers.data(), &call, &brokeAssumption);
  if (brokeAssumption)
    return false;
  if (status != NNOptRtSuccess)
    throw Failure(status, describeFailure());
  if (layerSeconds) {
    size_t numLayers = described.layers.size();
    profiledVariant = variant;
    notedSizes.assign(layerSeconds->data() + numLayers,
                      layerSeconds->data() + layerSeconds->size());
    layerSeconds->resize(numLayers);
  }

  for (auto [output, bytes] : provisional) {
    if (!allocateDense(output, described.outputShapes[output].data(), bytes))
      throw Failure(NNOptRtOutOfMemory, describeShortage(output));
    std::memcpy(replaceNull(outputs[output].data),
                instance.buffers[numInputs + output], bytes);
  }
  return true;
}

void Caller::runVariants(std::vector<double> *layerSeconds) {
  for (size_t i = 0; i < manifest.outputs.size(); ++i) {
    const Manifest::Tensor &spec = manifest.outputs[i];
    if (!isOpen(spec.shape) && !allocateDense(i, spec.shape.data(), spec.bytes))
      throw Failure(NNOptRtOutOfMemory, describeShortage(i));
  }
  for (variant = 0; !tryVariant(layerSeconds); ++variant)
    if (variant + 1 == instances.size())
      throw BrokenAssumption(NNOptRtUnsupported,
                             "these sizes need the model's general variant" +
                                 describeOpenInputs(manifest.inputs, inputs));
}

void Caller::run(const NNOptRtTensor *inputs, size_t numInputs,
                 NNOptRtTensor *outputs, size_t numOutputs,
                 const NNOptRtRunOptions &options,
                 std::vector<double> *layerSeconds) {
  checkCounts(numInputs, numOutputs);
  if ((!inputs && numInputs != 0) || (!outputs && numOutputs != 0))
    throw std::invalid_argument("an array of tensors is null");
  if (inputs == outputs && numInputs != 0)
    throw std::invalid_argument("the inputs and outputs are one array");
  this->inputs = inputs;
  this->outputs = outputs;
  this->options = options;
  allocated.clear();
  refused.reset();

  auto clearOutputs = [&] {
    for (size_t i = 0; i < numOutputs; ++i)
      outputs[i].data = nullptr;
  };
  clearOutputs();
  for (size_t i = 0; i < numInputs; ++i) {
    checkInput(manifest.inputs[i], inputs[i]);
    checkCapacity(i);
    inputShapes[i] = inputs[i].shape;
  }
  try {
    runVariants(layerSeconds);
  } catch (...) {
    for (void *data : allocated)
      std::free(data);
    clearOutputs();
    throw;
  }
}

void Caller::run(const void *const *inputs, size_t numInputs,
                 void *const *outputs, size_t numOutputs,
                 std::vector<double> *layerSeconds) {
  checkCounts(numInputs, numOutputs);
  auto describe = [](const std::vector<Manifest::Tensor> &specs,
                     const void *const *buffers,
                     std::vector<NNOptRtTensor> &tensors) {
    for (size_t i = 0; i < specs.size(); ++i) {
      const Manifest::Tensor &spec = specs[i];
      if (isOpen(spec.shape))
        throw std::invalid_argument(
            "'" + spec.name +
            "' has an open dimension, so a run needs the inputs' shapes, as "
            "nnoptRtRunSized takes them");
      tensors[i].data = buffers ? const_cast<void *>(buffers[i]) : nullptr;
      if (!tensors[i].data && spec.bytes != 0)
        throw std::invalid_argument("the buffer of '" + spec.name +
                                    "' is null");
      setShape(tensors[i], spec.shape.data(), spec.shape.size());
    }
  };
  describe(manifest.inputs, inputs, fixedInputs);
  describe(manifest.outputs, outputs, fixedOutputs);

  auto getBuffer = [](void *buffers, size_t output, const NNOptRtTensor *,
                      size_t) {
    return buffers ? static_cast<void **>(buffers)[output] : nullptr;
  };
  run(fixedInputs.data(), numInputs, fixedOutputs.data(), numOutputs,
      {sizeof(NNOptRtRunOptions), getBuffer,
       static_cast<void *>(const_cast<void **>(outputs)), nullptr},
      layerSeconds);
}
