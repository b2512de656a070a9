//===- Description.cpp - The text that specifies a kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Description.h"

#include "Support/Orders.h"

#include <algorithm>
#include <charconv>
#include <limits>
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
static T parseNumber(std::string_view text) {
  T value{};
  auto [stop, error] =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size())
    reject("malformed number", text);
  return value;
}

static Dims parseIntegers(std::string_view text, char separator) {
  Dims values;
  for (std::string_view piece : split(text, separator))
    values.push_back(parseNumber<int64_t>(piece));
  return values;
}

static ElementType parseElementType(std::string_view text) {
  if (text == "f32")
    return ElementType::F32;
  if (text == "f16")
    return ElementType::F16;
  if (text == "bf16")
    return ElementType::BF16;
  reject("unknown data type", text);
}

/// `order` lists the dimensions a, b, c... from outermost to innermost.
static Dims getStrides(const Dims &dims, std::string_view order) {
  if (!nnopt::isPlainOrder(dims.size(), order))
    reject("malformed dimension order", order);
  Dims strides(dims.size());
  int64_t stride = 1;
  for (auto letter = order.rbegin(); letter != order.rend(); ++letter) {
    size_t dim = *letter - 'a';
    strides[dim] = stride;
    if (dims[dim] <= 0 || __builtin_mul_overflow(stride, dims[dim], &stride))
      reject("empty or oversized tensor of order", order);
  }
  return strides;
}

/// Parses `type:dims:order`, and perhaps `:pitch`.
static Description::Tensor parseTensor(size_t index, std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() != 3 && parts.size() != 4)
    reject("malformed tensor", text);
  ElementType type = parseElementType(parts[0]);
  Dims dims = parseIntegers(parts[1], 'x');

  std::string order(parts[2]);
  if (int64_t block = nnopt::findOrderBlock(dims.size(), order);
      block && parts.size() == 3) {
    std::string channelsLast(nnopt::kDimensionLetters.substr(0, dims.size()));
    std::rotate(channelsLast.begin() + 1, channelsLast.begin() + 2,
                channelsLast.end());
    return {index, type, dims, order, block, getStrides(dims, channelsLast)};
  }
  Dims strides = getStrides(dims, parts[2]);
  if (dims.empty())
    reject("malformed tensor", text);
  int64_t length = dims[parts[2].back() - 'a'];
  int64_t pitch = parts.size() == 4 ? parseNumber<int>(parts[3]) : length;
  if (pitch < length)
    reject("overlapping rows in", text);
  return {index,       type,    dims,  order,
          /*block=*/0, strides, pitch, pitch > length};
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
    std::string name(field.substr(0, equals));
    std::string_view value = field.substr(equals + 1);
    bool isNew =
        name.front() == '%'
            ? tensors
                  .emplace(name.substr(1), parseTensor(tensors.size(), value))
                  .second
            : options.emplace(name, value).second;
    if (!isNew)
      reject("repeated field", name);
  }
  checkSchema();
}

// An unknown option passes, so that a newer compiler can add one that may be
// ignored.
void Description::checkSchema() const {
  for (const NameList &roles : {schema->reads, schema->writes})
    if (std::string_view missing =
            roles.findMissing([&](std::string_view role) {
              return hasTensor(std::string(role));
            });
        !missing.empty())
      reject("missing tensor", missing);
  std::set<std::string> chainOperands;
  for (const NameList::Entry &parameter : schema->parameters.getEntries()) {
    std::string name(parameter.name);
    if (!parameter.isOptional && !hasOption(name))
      reject("missing option", name);
    if (KernelSchema::isChain(name))
      for (const PostOp &step : getChain(name))
        chainOperands.insert(step.operand);
  }
  for (const auto &[role, tensor] : tensors)
    if (!schema->reads.contains(role) && !schema->writes.contains(role) &&
        !chainOperands.count(role))
      reject("unknown role", role);
}

bool Description::isOrdinary() const {
  return std::all_of(tensors.begin(), tensors.end(), [](const auto &entry) {
    return entry.second.type == ElementType::F32 && !entry.second.block;
  });
}

bool Description::hasPitchedTensor() const {
  return std::any_of(tensors.begin(), tensors.end(),
                     [](const auto &entry) { return entry.second.isPitched; });
}

const Description::Tensor &
Description::getTensor(const std::string &name) const {
  auto found = tensors.find(name);
  if (found == tensors.end())
    reject("missing tensor", name);
  return found->second;
}

const std::string &Description::getOption(const std::string &name) const {
  auto found = options.find(name);
  if (found == options.end())
    reject("missing option", name);
  return found->second;
}

Dims Description::getIntegers(const std::string &name, int minimum) const {
  Dims values = parseIntegers(getOption(name), ',');
  // oneDNN's kernels hold these in an int.
  for (int64_t value : values)
    if (value < minimum || value > std::numeric_limits<int>::max())
      reject("value out of range in", name);
  return values;
}

Dims Description::getIntegers(const std::string &name, size_t count,
                              int minimum) const {
  Dims values = getIntegers(name, minimum);
  if (values.size() != count)
    reject("wrong number of values in", name);
  return values;
}

int Description::getNatural(const std::string &name) const {
  return static_cast<int>(
      getIntegers(name, /*count=*/1, /*minimum=*/0).front());
}

float Description::getFloat(const std::string &name) const {
  return parseNumber<float>(getOption(name));
}

bool Description::flushesDenormals() const {
  if (hasOption("denormals") && getOption("denormals") != "flush")
    reject("unknown treatment of denormals", getOption("denormals"));
  return hasOption("denormals");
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

std::vector<PostOp> Description::getChain(const std::string &name) const {
  std::vector<PostOp> chain;
  if (hasOption(name))
    for (std::string_view step : split(getOption(name), ','))
      chain.push_back(parsePostOp(step));
  return chain;
}
