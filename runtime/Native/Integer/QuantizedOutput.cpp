//===- QuantizedOutput.cpp - From sums to a layer's result ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Integer/QuantizedOutput.h"

#include <algorithm>

using namespace nnopt::runtime;

QuantizedOutput::QuantizedOutput(Loader &loader, const Shape &shape)
    : routines(getIntegerRoutines()),
      type(loader.description.getTensor("dst").type), pitch(shape.channels),
      dst(loader.bindImages("dst", shape, type)),
      srcScale(loader.bindScalar("src_scale", ElementType::F32)),
      weightScales(Chain::bindBias(loader, "weights_scale", shape.channels)),
      bias(Chain::bindBias(loader, "bias", shape.channels)),
      chain(Chain::getEpilogue(loader, "post_ops", shape, /*bias=*/"")),
      hasChain(!loader.description.getChain("post_ops").empty()),
      range(loader) {
  Loader::require(type == ElementType::F32 || type == ElementType::I8 ||
                      type == ElementType::I32,
                  "a result of f32, bytes or i32");
  Loader::require(!loader.description.hasPitchedTensor(), "contiguous tensors");
  Loader::require(!range || type == ElementType::F32, "a range only of f32");
  if (type != ElementType::I8)
    return;

  Requantization steps(loader.description);
  auto zero = static_cast<float>(steps.dst.zeroPoint);
  rounding = {steps.min - zero, steps.max - zero, steps.dst.zeroPoint};
  Requantization::Scale first = steps.product.value_or(steps.dst);
  inverse = 1 / first.scale;
  std::fill_n(inverses.scales, kMaxSumColumns, inverse);
  if (!steps.addend)
    return;
  addend = loader.bindImages("addend", shape, ElementType::I8);
  float addendFactor = steps.addend->scale / steps.dst.scale;
  residual = {{},
              steps.product.has_value(),
              static_cast<float>(-first.zeroPoint),
              static_cast<float>(UINT8_MAX - first.zeroPoint),
              first.scale / steps.dst.scale,
              addendFactor,
              -addendFactor * steps.addend->zeroPoint};
}

QuantizedOutput::Factors QuantizedOutput::getFactors(const Memory &memory,
                                                     Range channels) const {
  Factors factors = {channels, {}, {}};
  float last = hasChain ? 1 : inverse;
  float scale = getScalar<float>(srcScale, memory);
  for (int64_t c = 0; c < channels.size(); ++c)
    factors.scales[c] = scale * weightScales[channels.begin + c] * last;
  for (int64_t c = 0; bias && c < channels.size(); ++c)
    factors.bias[c] = bias[channels.begin + c] * last;
  return factors;
}

void QuantizedOutput::writeBytes(const Memory &memory, const ScaledSums &sums,
                                 int64_t row, int64_t channel) const {
  auto locate = [&](const Operand &operand) {
    return RowsOf<uint8_t>{
        reinterpret_cast<uint8_t *>(operand.get(memory).data), pitch}
        .from(row, channel);
  };
  Residual own = residual;
  own.addend = locate(addend);
  routines.requantize(sums, addend ? &own : nullptr, rounding, locate(dst));
}

void QuantizedOutput::write(const Memory &memory, RowsOf<int32_t> sums,
                            Range rows, const Factors &factors) const {
  Range channels = factors.channels;
  ScaledSums scaled{sums, rows.size(), channels.size(), factors.scales,
                    factors.bias};
  if (type == ElementType::I8 && !hasChain)
    return writeBytes(memory, scaled, rows.begin, channels.begin);

  Rows floats = type == ElementType::I8
                    ? Rows{reinterpret_cast<float *>(sums.data), sums.pitch}
                    : dst.get(memory).from(rows.begin, channels.begin);
  if (type == ElementType::I32) {
    for (int64_t row = 0; row < rows.size(); ++row)
      std::copy_n(sums[row], channels.size(),
                  reinterpret_cast<int32_t *>(floats[row]));
    return;
  }
  routines.scaleSums(
      scaled, chain.getFinish(memory, rows.begin, channels.begin), floats);
  chain.apply(memory, floats, floats, rows, channels);
  range.cover(memory, floats, rows.size(), channels.size());
  if (type == ElementType::I8)
    writeBytes(memory,
               {sums, rows.size(), channels.size(), inverses.scales,
                inverses.bias, /*holdsFloats=*/true},
               rows.begin, channels.begin);
}
