//===- Description.cpp - The text that specifies a kernel -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Description.h"

#include "oneapi/dnnl/dnnl_debug.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

using namespace nnopt::runtime;
using dnnl::memory;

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

static memory::dims parseIntegers(std::string_view text, char separator) {
  memory::dims values;
  for (std::string_view piece : split(text, separator))
    values.push_back(parseNumber<int64_t>(piece));
  return values;
}

static memory::data_type parseDataType(std::string_view text) {
  for (dnnl_data_type_t type : {dnnl_f32, dnnl_f16, dnnl_bf16})
    if (text == dnnl_dt2str(type))
      return static_cast<memory::data_type>(type);
  reject("unknown data type", text);
}

static dnnl::algorithm parseAlgorithm(std::string_view text) {
  for (dnnl_alg_kind_t algorithm : {dnnl_eltwise_abs,
                                    dnnl_eltwise_clip_v2,
                                    dnnl_eltwise_elu,
                                    dnnl_eltwise_gelu_erf,
                                    dnnl_eltwise_gelu_tanh,
                                    dnnl_eltwise_hardsigmoid,
                                    dnnl_eltwise_hardswish,
                                    dnnl_eltwise_linear,
                                    dnnl_eltwise_logistic,
                                    dnnl_eltwise_relu,
                                    dnnl_eltwise_sqrt,
                                    dnnl_eltwise_swish,
                                    dnnl_eltwise_tanh,
                                    dnnl_binary_add,
                                    dnnl_binary_sub,
                                    dnnl_binary_mul,
                                    dnnl_binary_div,
                                    dnnl_pooling_max,
                                    dnnl_pooling_avg_include_padding,
                                    dnnl_pooling_avg_exclude_padding,
                                    dnnl_reduction_sum,
                                    dnnl_reduction_mean,
                                    dnnl_lrn_across_channels,
                                    dnnl_lrn_within_channel})
    if (text == dnnl_alg_kind2str(algorithm))
      return static_cast<dnnl::algorithm>(algorithm);
  reject("unknown algorithm", text);
}

/// `order` lists the dimensions a, b, c... from outermost to innermost.
static memory::dims getStrides(const memory::dims &dims,
                               std::string_view order) {
  std::string_view letters =
      std::string_view("abcdefghijkl").substr(0, dims.size());
  if (letters.size() != dims.size() ||
      !std::is_permutation(order.begin(), order.end(), letters.begin(),
                           letters.end()))
    reject("malformed dimension order", order);
  memory::dims strides(dims.size());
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
  memory::data_type type = parseDataType(parts[0]);
  memory::dims dims = parseIntegers(parts[1], 'x');

  struct Blocked {
    std::string_view order, channelsLast;
    memory::format_tag tag;
  };
  static constexpr Blocked kBlocked[] = {
      {"aBc8b", "acb", memory::format_tag::aBc8b},
      {"aBcd8b", "acdb", memory::format_tag::aBcd8b},
      {"aBcde8b", "acdeb", memory::format_tag::aBcde8b},
      {"aBc16b", "acb", memory::format_tag::aBc16b},
      {"aBcd16b", "acdb", memory::format_tag::aBcd16b},
      {"aBcde16b", "acdeb", memory::format_tag::aBcde16b}};
  for (const auto &[order, channelsLast, tag] : kBlocked) {
    if (order != parts[2] || parts.size() == 4)
      continue;
    memory::dims strides = getStrides(dims, channelsLast);
    return {index,
            {dims, type, tag},
            {dims, memory::data_type::f32, strides},
            std::string(order)};
  }
  memory::dims strides = getStrides(dims, parts[2]);
  if (dims.empty())
    reject("malformed tensor", text);
  int64_t length = dims[parts[2].back() - 'a'];
  int64_t pitch = parts.size() == 4 ? parseNumber<int>(parts[3]) : length;
  if (pitch < length)
    reject("overlapping rows in", text);
  return {index,
          {dims, type, strides},
          {dims, memory::data_type::f32, strides},
          std::string(parts[2]),
          pitch,
          pitch > length};
}

Description::Description(std::string_view text) {
  std::vector<std::string_view> fields = split(text, ' ');
  if (fields.empty())
    reject("empty description", text);
  primitive = fields.front();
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
}

bool Description::isOrdinary() const {
  return std::all_of(tensors.begin(), tensors.end(), [](const auto &entry) {
    return entry.second.desc == entry.second.ordinary;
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

memory::dims Description::getIntegers(const std::string &name,
                                      int minimum) const {
  memory::dims values = parseIntegers(getOption(name), ',');
  // oneDNN's kernels hold these in an int.
  for (int64_t value : values)
    if (value < minimum || value > std::numeric_limits<int>::max())
      reject("value out of range in", name);
  return values;
}

memory::dims Description::getIntegers(const std::string &name, size_t count,
                                      int minimum) const {
  memory::dims values = getIntegers(name, minimum);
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

dnnl::algorithm Description::getAlgorithm() const {
  return parseAlgorithm(getOption("algorithm"));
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
    postOp.algorithm = parseAlgorithm(parts[0]);
    postOp.operand = parts[1];
  } else if (parts.size() == 3) {
    postOp.kind = PostOp::Kind::Eltwise;
    postOp.algorithm = parseAlgorithm(parts[0]);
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
