//===- PackedBlocks.cpp - The block formats of GGUF -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Tensors.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
/// Reads the fields of all blocks at once. Each result is f32, and has a row
/// for each block.
struct PackedBlocks {
  /// Splits `size` bytes into codes of `bits`. Each run of `run` bytes gives
  /// all its lowest codes first, and then the next ones.
  Formula readCodes(int64_t offset, int64_t size, int64_t bits,
                    int64_t run) const {
    Formula shifts = (Formula::iota(node, 8 / bits) * bits).align(0, 2);
    return bytes.slice(1, offset, size)
        .reshape({count, size / run, 1, run})
        .apply<ShiftRightOp>(shifts)
        .apply<BitwiseAndOp>((1 << bits) - 1)
        .reshape({count, size * 8 / bits})
        .to(node.getBuilder().getF32Type());
  }
  Formula readNibbles(int64_t offset) const {
    return readCodes(offset, 16, 4, 16);
  }
  /// The highest bits of the 32 codes come before the others.
  Formula readFiveBits(int64_t offset) const {
    Formula high = readCodes(offset, 4, 1, 1) * 16;
    return high + readNibbles(offset + 4);
  }
  Formula readHalf(int64_t offset) const {
    Builder &builder = node.getBuilder();
    Formula high = bytes.slice(1, offset + 1, 1) * 256;
    Formula bits = (high + bytes.slice(1, offset, 1)).to(builder.getI16Type());
    return Formula(node, node.create<BitcastOp>(bits.getValue(),
                                                Type(builder.getF16Type())))
        .to(builder.getF32Type());
  }
  Formula lookUp(ArrayRef<int64_t> table, const Formula &codes) const {
    return Formula(node, createIntegers(node, table))
        .to(node.getBuilder().getF32Type())
        .gather(codes.toI64());
  }

  Node &node;
  /// As i64.
  Formula bytes;
  Size count;
};

struct BlockFormat {
  StringRef name;
  int64_t elements, bytes;
  Formula (*decode)(const PackedBlocks &);
};
} // namespace

static Formula decodeMxfp4(const PackedBlocks &in) {
  // These are twice the numbers that the codes stand for.
  Formula values =
      in.lookUp({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12},
                in.readNibbles(1));
  Formula scale = Formula::get(in.node, 2)
                      .apply<PowOp>((in.bytes.slice(1, 0, 1) - 128).toF64());
  return values * scale.to(in.node.getBuilder().getF32Type());
}

/// Each 16 codes have a scale and a minimum of four bits.
static Formula decodeQ2K(const PackedBlocks &in) {
  Formula own = in.readCodes(0, 16, 4, 16);
  Formula scales = (own.slice(1, 0, 16) * in.readHalf(80)).align(0, 3);
  Formula minima = (own.slice(1, 16, 16) * in.readHalf(82)).align(0, 3);
  return in.readCodes(16, 64, 2, 32).reshape({in.count, 16, 16}) * scales -
         minima;
}

static const BlockFormat kBlockFormats[] = {
    {"gguf:q4_0", 32, 18,
     [](const PackedBlocks &in) {
       return (in.readNibbles(2) - 8) * in.readHalf(0);
     }},
    {"gguf:q4_1", 32, 20,
     [](const PackedBlocks &in) {
       return in.readNibbles(4) * in.readHalf(0) + in.readHalf(2);
     }},
    {"gguf:q5_0", 32, 22,
     [](const PackedBlocks &in) {
       return (in.readFiveBits(2) - 16) * in.readHalf(0);
     }},
    {"gguf:q5_1", 32, 24,
     [](const PackedBlocks &in) {
       return in.readFiveBits(4) * in.readHalf(0) + in.readHalf(2);
     }},
    {"gguf:q8_0", 32, 34,
     [](const PackedBlocks &in) {
       Formula codes = in.readCodes(2, 32, 8, 32);
       return codes.where(codes.is(Predicate::Lt, 128), codes - 256) *
              in.readHalf(0);
     }},
    {"gguf:iq4_nl", 32, 18,
     [](const PackedBlocks &in) {
       return in.lookUp({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25,
                         38, 53, 69, 89, 113},
                        in.readNibbles(2)) *
              in.readHalf(0);
     }},
    {"gguf:mxfp4", 32, 17, decodeMxfp4},
    {"gguf:q2_k", 256, 84, decodeQ2K},
};

static LogicalResult importDequantizePacked(Node &node) {
  StringRef name = node.getString("format", "");
  const BlockFormat *format =
      llvm::find_if(kBlockFormats, [&](const BlockFormat &known) {
        return known.name == name;
      });
  if (format == std::end(kBlockFormats))
    return node.emitError() << "has the unsupported format '" << name << "'";
  FailureOr<Type> element =
      getTypeAttribute(node, "output_dtype", node.getBuilder().getF32Type());
  Node::List shape = node.getInts("shape");
  if (failed(element) ||
      failed(getStaticType(shape, *element, [&] { return node.emitError(); })))
    return failure();
  if (shape.empty() || shape.back() % format->elements != 0 ||
      !isa<FloatType>(*element) ||
      !node.getType(0).getElementType().isUnsignedInteger(8))
    return node.emitError()
           << "expects bytes that give floats, in rows of whole blocks";
  Size count = ShapedType::getNumElements(shape) / format->elements;
  if (failed(requireInputShape(node, 0, "x", count * format->bytes)))
    return failure();
  Formula bytes =
      Formula(node, node.getInput(0)).toI64().reshape({count, format->bytes});
  return node.setOutputs(format->decode({node, bytes, count})
                             .reshape(toSizes(shape))
                             .to(*element)
                             .getValue());
}

void nnopt::addPackedBlockHandlers(HandlerTable &table) {
  table["DequantizePacked"] = {29, importDequantizePacked,
                               "The formats `q4_0`, `q4_1`, `q5_0`, `q5_1`, "
                               "`q8_0`, `q2_k`, `iq4_nl` and `mxfp4`. The "
                               "result takes its full size in memory.",
                               "x"};
}
