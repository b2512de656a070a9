//===- BytePooling.cpp - The greatest byte of each window -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/Filter.h"
#include "Native/Integer/IntegerRoutines.h"

using namespace nnopt::runtime;

namespace {
/// Takes the maxima down the windows first, for a whole row at once.
class BytePooling : public NativeKernel {
public:
  BytePooling(Loader &loader, const Axis &down, const Axis &across)
      : routines(getIntegerRoutines()), from(loader.getShape("src")),
        to(loader.getShape("dst")),
        src(loader.bindImages("src", from, ElementType::I8)),
        dst(loader.bindImages("dst", to, ElementType::I8)), down(down),
        across(across),
        bands(loader.divideRows(to.images * to.height,
                                from.width * from.channels / sizeof(float))),
        maxima(loader.reservePerThread(
            divideUp(from.width * from.channels, sizeof(float)))),
        addresses(
            loader.reservePerThread(2 * std::max(down.taps, across.taps))) {}

  void run(const Memory &memory) const override {
    runTasks(bands.parts, [&](int64_t band) {
      for (int64_t row = bands[band].begin; row < bands[band].end; ++row)
        poolRow(memory, row);
    });
  }

private:
  void poolRow(const Memory &memory, int64_t row) const;

  const IntegerRoutines &routines;
  Shape from, to;
  Operand src, dst;
  Axis down, across;
  Partition bands;
  Scratch maxima, addresses;
};
} // namespace

void BytePooling::poolRow(const Memory &memory, int64_t row) const {
  auto *taps = addresses.get<const uint8_t *>(memory);
  auto pool = [&](const Axis &axis, int64_t position, const uint8_t *data,
                  int64_t pitch, uint8_t *result) {
    Range inside = axis.getTapsInside(position);
    for (int64_t tap = inside.begin; tap < inside.end; ++tap)
      taps[tap - inside.begin] = data + axis.locate(position, tap) * pitch;
    routines.maxBytes(taps, inside.size(), result, pitch);
  };
  int64_t rowBytes = from.width * from.channels;
  auto *columns = maxima.get<uint8_t>(memory);
  pool(down, row % to.height,
       reinterpret_cast<const uint8_t *>(src.get(memory).data) +
           row / to.height * from.height * rowBytes,
       rowBytes, columns);
  auto *result = reinterpret_cast<uint8_t *>(dst.get(memory).data) +
                 row * to.width * to.channels;
  for (int64_t x = 0; x < to.width; ++x)
    pool(across, x, columns, to.channels, result + x * to.channels);
}

std::unique_ptr<Kernel> nnopt::runtime::buildBytePooling(Loader &loader,
                                                         const Axis &down,
                                                         const Axis &across) {
  Loader::require(!loader.description.hasPitchedTensor(), "contiguous bytes");
  return loader.finish(std::make_unique<BytePooling>(loader, down, across),
                       "pooling");
}
