//===- Description.cpp - The text that specifies a kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Description.h"

#include "Support/Orders.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>
#include <set>
#include <stdexcept>

using namespace nnopt::runtime;

[[noreturn]] static void reject(std::string_view problem,
                                std::string_view text) {
  throw std::invalid_argument(std::string(problem) + " '" + std::string(text) +
                              "'");
}

static std::vector<std::string_view> split(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    size_t end = std::min(text.find(separator), text.size());
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

template <typename T>
static bool readNumber(std::string_view text, T &value) {
  auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && stop == text.data() + text.size();
}

template <typename T>
static T parseNumber(std::string_view text) {
  T value{};
  if (!readNumber(text, value))
    reject("malformed number", text);
  return value;
}

/// Throws for the first piece of a list that is not a number.
[[noreturn]] static void rejectList(std::string_view text, char separator) {
  for (std::string_view piece : split(text, separator))
    parseNumber<int64_t>(piece.substr(piece.rfind('$', 0) + 1));
  reject("malformed list", text);
}

static ElementType parseElementType(std::string_view text) {
  if (text == "f32")
    return ElementType::F32;
  if (text == "f16")
    return ElementType::F16;
  if (text == "bf16")
    return ElementType::BF16;
  if (text == "i8")
    return ElementType::I8;
  if (text == "i32")
    return ElementType::I32;
  reject("unknown data type", text);
}

static PostOp parsePostOp(std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  PostOp postOp;
  if (parts.size() == 2) {
    postOp.kind = PostOp::Kind::Binary;
    postOp.algorithm = parts[0];
    postOp.operand = parts[1];
  } else if (parts.size() == 3) {
    postOp.kind = PostOp::Kind::Eltwise;
    postOp.algorithm = parts[0];
    postOp.alpha = parseNumber<float>(parts[1]);
    postOp.beta = parseNumber<float>(parts[2]);
  } else if (text != "sum") {
    reject("malformed post-op", text);
  }
  return postOp;
}

/// Works out the strides and the pitch from the dimensions.
static void layOut(Description::Tensor &tensor) {
  const Dims &dims = tensor.dims;
  size_t rank = dims.size();
  // An order lists the dimensions a, b, c... from outermost to innermost.
  auto getDimension = [&](size_t place) -> size_t {
    if (!tensor.block)
      return tensor.order[place] - 'a';
    return place + 1 == rank ? 1 : place + (place > 0);
  };
  tensor.strides.resize(rank);
  int64_t stride = 1;
  for (size_t place = rank; place-- > 0;) {
    size_t dim = getDimension(place);
    tensor.strides[dim] = stride;
    if (dims[dim] < (tensor.isOpen ? 0 : 1) ||
        __builtin_mul_overflow(stride, std::max<int64_t>(dims[dim], 1),
                               &stride))
      reject("empty or oversized tensor", tensor.role);
  }
  if (tensor.block)
    return;
  int64_t length = dims[getDimension(rank - 1)];
  if (!tensor.statesPitch)
    tensor.pitch = length;
  if (tensor.pitch < length || (tensor.statesPitch && tensor.pitch > kMaxSize))
    reject("overlapping rows in", tensor.role);
  tensor.isPitched = tensor.pitch > length;
}

int64_t Description::Tensor::getElements() const {
  int64_t elements = 1;
  for (int64_t dim : dims)
    elements *= dim;
  return elements;
}

int64_t Description::Tensor::getBytes() const {
  bool isHalf = type == ElementType::F16 || type == ElementType::BF16;
  return getElements() * (type == ElementType::I8 ? 1 : isHalf ? 2 : 4);
}

std::optional<Dims> Description::parseList(std::string_view text,
                                           char separator, Hole hole) {
  Dims values;
  size_t known = holes.size();
  for (std::string_view piece : split(text, separator)) {
    hole.position = values.size();
    int64_t &value = values.emplace_back(1);
    if (piece.substr(0, 1) == "$" && readNumber(piece.substr(1), hole.size)) {
      holes.push_back(hole);
    } else if (!readNumber(piece, value)) {
      holes.resize(known);
      return std::nullopt;
    }
  }
  return values;
}

/// Parses `type:dims:order`, and perhaps `:pitch`.
void Description::addTensor(std::string_view role, std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() != 3 && parts.size() != 4)
    reject("malformed tensor", text);
  size_t index = tensors.size(), known = holes.size();
  auto parse = [&](std::string_view list, Hole::Kind kind) {
    std::optional<Dims> values = parseList(list, 'x', {kind, index});
    if (!values)
      rejectList(list, 'x');
    if (values->empty() || (kind == Hole::Kind::Pitch && values->size() > 1))
      reject("malformed tensor", text);
    return *values;
  };
  Tensor tensor{std::string(role), index, parseElementType(parts[0]),
                parse(parts[1], Hole::Kind::Dimension), std::string(parts[2])};
  tensor.statesPitch = parts.size() == 4;
  if (tensor.statesPitch)
    tensor.pitch = parse(parts[3], Hole::Kind::Pitch).front();
  else
    tensor.block = findOrderBlock(tensor.dims.size(), tensor.order);
  if (!tensor.block && !isPlainOrder(tensor.dims.size(), tensor.order))
    reject("malformed dimension order", tensor.order);
  tensor.isOpen = holes.size() > known;
  tensor.isWritten = schema->writes.contains(role);
  if (!tensor.isOpen)
    layOut(tensor);
  tensors.push_back(std::move(tensor));
}

Description::Description(std::string_view text) {
  std::vector<std::string_view> fields = split(text, ' ');
  if (fields.empty())
    reject("empty description", text);
  schema = KernelSchema::find(fields.front());
  if (!schema)
    reject("unknown primitive", fields.front());
  fields.erase(fields.begin());
  for (std::string_view field : fields) {
    size_t equals = field.find('=');
    if (equals == std::string_view::npos || equals == 0)
      reject("malformed field", field);
    std::string_view name = field.substr(0, equals);
    std::string_view value = field.substr(equals + 1);
    bool isTensor = name.front() == '%';
    if (isTensor ? hasTensor(name.substr(1)) : hasOption(name))
      reject("repeated field", name);
    if (isTensor)
      addTensor(name.substr(1), value);
    else
      options.push_back(
          {std::string(name), std::string(value),
           parseList(value, ',', {Hole::Kind::Option, options.size()})});
  }
  checkSchema();
  if (holes.empty())
    return;
  const std::optional<Dims> typical = getOption("typical").integers;
  for (const Hole &hole : holes) {
    if (!typical || hole.size >= typical->size())
      reject("no typical value for", "$" + std::to_string(hole.size));
    sizeCount = std::max(sizeCount, hole.size + 1);
  }
  takeTypicalSizes(*typical);
}

int64_t &Description::getNumber(const Hole &hole) {
  if (hole.kind == Hole::Kind::Option)
    return (*options[hole.field].integers)[hole.position];
  Tensor &tensor = tensors[hole.field];
  return hole.kind == Hole::Kind::Pitch ? tensor.pitch
                                        : tensor.dims[hole.position];
}

// Sizes that come from data can have absurd typical values, which must not fail
// the load. So they are capped, ever lower, until the tensors are of a fair
// size.
void Description::takeTypicalSizes(const Dims &typical) {
  auto isHuge = [](const Tensor &tensor) {
    constexpr double kMaxElements = 1 << 26;
    return tensor.isOpen &&
           std::accumulate(tensor.dims.begin(), tensor.dims.end(), 1.0,
                           std::multiplies<>()) > kMaxElements;
  };
  for (int64_t cap = 1 << 24; cap > 0; cap /= 4) {
    for (const Hole &hole : holes) {
      std::string_view option = hole.kind == Hole::Kind::Option
                                    ? std::string_view(options[hole.field].name)
                                    : "";
      int64_t least = option == "pad_end"     ? -cap
                      : option == "pad_begin" ? 0
                                              : 1;
      getNumber(hole) = std::clamp(typical[hole.size], least, cap);
    }
    if (std::none_of(tensors.begin(), tensors.end(), isHuge))
      break;
  }
  for (Tensor &tensor : tensors) {
    if (!tensor.isOpen)
      continue;
    if (tensor.statesPitch)
      tensor.pitch =
          std::max(tensor.pitch, tensor.dims[tensor.order.back() - 'a']);
    layOut(tensor);
  }
}

void Description::resize(const int64_t *sizes) {
  for (const Hole &hole : holes)
    getNumber(hole) = sizes[hole.size];
  for (Tensor &tensor : tensors)
    if (tensor.isOpen)
      layOut(tensor);
}

// An unknown option passes, so that a newer compiler can add one that may be
// ignored.
void Description::checkSchema() {
  for (const NameList &roles : {schema->reads, schema->writes})
    if (std::string_view missing = roles.findMissing(
            [&](std::string_view role) { return hasTensor(role); });
        !missing.empty())
      reject("missing tensor", missing);
  if (std::string_view missing = schema->parameters.findMissing(
          [&](std::string_view name) { return hasOption(name); });
      !missing.empty())
    reject("missing option", missing);
  std::set<std::string> chainOperands;
  for (Option &option : options)
    if (KernelSchema::isChain(option.name) &&
        schema->parameters.contains(option.name))
      for (std::string_view step : split(option.text, ','))
        chainOperands.insert(
            option.chain.emplace_back(parsePostOp(step)).operand);
  for (const Tensor &tensor : tensors)
    if (!schema->reads.contains(tensor.role) && !tensor.isWritten &&
        !chainOperands.count(tensor.role))
      reject("unknown role", tensor.role);
}

bool Description::isOrdinary() const {
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor &tensor) {
    return tensor.type == ElementType::F32 && !tensor.block;
  });
}

bool Description::hasPitchedTensor() const {
  return std::any_of(tensors.begin(), tensors.end(),
                     [](const Tensor &tensor) { return tensor.isPitched; });
}

const Description::Tensor *
Description::findTensor(std::string_view name) const {
  for (const Tensor &tensor : tensors)
    if (tensor.role == name)
      return &tensor;
  return nullptr;
}

const Description::Tensor &Description::getTensor(std::string_view name) const {
  const Tensor *tensor = findTensor(name);
  if (!tensor)
    reject("missing tensor", name);
  return *tensor;
}

const Description::Option *
Description::findOption(std::string_view name) const {
  for (const Option &option : options)
    if (option.name == name)
      return &option;
  return nullptr;
}

const Description::Option &Description::getOption(std::string_view name) const {
  const Option *option = findOption(name);
  if (!option)
    reject("missing option", name);
  return *option;
}

const Dims &Description::getIntegers(std::string_view name, int minimum) const {
  const std::optional<Dims> &values = getOption(name).integers;
  return getIntegers(name, values ? values->size() : 0, minimum);
}

const Dims &Description::getIntegers(std::string_view name, size_t count,
                                     int minimum, int64_t maximum) const {
  const Option &option = getOption(name);
  if (!option.integers)
    rejectList(option.text, ',');
  for (int64_t value : *option.integers)
    if (value < minimum || value > maximum)
      reject("value out of range in", name);
  if (option.integers->size() != count)
    reject("wrong number of values in", name);
  return *option.integers;
}

int Description::getNatural(std::string_view name) const {
  return static_cast<int>(
      getIntegers(name, /*count=*/1, /*minimum=*/0).front());
}

float Description::getFloat(std::string_view name) const {
  return parseNumber<float>(getOption(name).text);
}

bool Description::flushesDenormals() const {
  const Option *option = findOption("denormals");
  if (option && option->text != "flush")
    reject("unknown treatment of denormals", option->text);
  return option;
}

const std::vector<PostOp> &Description::getChain(std::string_view name) const {
  static const std::vector<PostOp> kNoSteps;
  const Option *option = findOption(name);
  return option ? option->chain : kNoSteps;
}
