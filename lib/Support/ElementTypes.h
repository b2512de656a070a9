//===- ElementTypes.h - The element types of inputs and outputs -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_ELEMENTTYPES_H
#define NNOPT_LIB_SUPPORT_ELEMENTTYPES_H

#include "nnopt/Runtime/CompiledModel.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APFloat.h"

namespace mlir::nnopt {

/// The C++ API's enum, which has the values of NNOptRtElementType.
enum class ElementType;

enum class ElementKind { Bool, Signed, Unsigned, Float, BFloat };

/// An element type, and what each format that nnopt reads or writes calls it.
struct ElementInfo {
  ElementType getElementType() const { return static_cast<ElementType>(code); }
  unsigned getBits() const { return kind == ElementKind::Bool ? 1 : 8 * bytes; }

  Type getMLIRType(MLIRContext *context) const {
    if (kind == ElementKind::BFloat)
      return BFloat16Type::get(context);
    if (kind != ElementKind::Float)
      return IntegerType::get(context, getBits(),
                              kind == ElementKind::Unsigned
                                  ? IntegerType::Unsigned
                                  : IntegerType::Signless);
    if (bytes == 2)
      return Float16Type::get(context);
    return bytes == 4 ? Type(Float32Type::get(context))
                      : Float64Type::get(context);
  }

  /// Returns null unless the type is a float.
  const llvm::fltSemantics *getSemantics() const {
    if (kind == ElementKind::BFloat)
      return &APFloat::BFloat();
    if (kind != ElementKind::Float)
      return nullptr;
    if (bytes == 2)
      return &APFloat::IEEEhalf();
    return bytes == 4 ? &APFloat::IEEEsingle() : &APFloat::IEEEdouble();
  }

  /// These two give the range of an integer type.
  int64_t getMin() const {
    return kind == ElementKind::Signed ? llvm::minIntN(getBits()) : 0;
  }
  uint64_t getMax() const {
    return llvm::maxUIntN(getBits() - (kind == ElementKind::Signed ? 1 : 0));
  }

  NNOptRtElementType code;
  ElementKind kind;
  unsigned bytes;
  /// The name of `code`, without `NNOptRt`.
  StringLiteral cName;
  StringLiteral mlirName;
  StringLiteral numpyName;
  /// The descriptor in a .npy file, or empty if that format lacks the type.
  StringLiteral npyCode;
  /// The name in TensorProto::DataType.
  StringLiteral onnxName;
};

/// In the order of their codes.
// clang-format off
inline constexpr ElementInfo kElementTypes[] = {
    {NNOptRtBool, ElementKind::Bool, 1, "Bool", "i1", "bool", "b1", "BOOL"},
    {NNOptRtI8, ElementKind::Signed, 1, "I8", "i8", "int8", "i1", "INT8"},
    {NNOptRtI16, ElementKind::Signed, 2, "I16", "i16", "int16", "i2", "INT16"},
    {NNOptRtI32, ElementKind::Signed, 4, "I32", "i32", "int32", "i4", "INT32"},
    {NNOptRtI64, ElementKind::Signed, 8, "I64", "i64", "int64", "i8", "INT64"},
    {NNOptRtU8, ElementKind::Unsigned, 1, "U8", "ui8", "uint8", "u1", "UINT8"},
    {NNOptRtU16, ElementKind::Unsigned, 2, "U16", "ui16", "uint16", "u2", "UINT16"},
    {NNOptRtU32, ElementKind::Unsigned, 4, "U32", "ui32", "uint32", "u4", "UINT32"},
    {NNOptRtU64, ElementKind::Unsigned, 8, "U64", "ui64", "uint64", "u8", "UINT64"},
    {NNOptRtF16, ElementKind::Float, 2, "F16", "f16", "float16", "f2", "FLOAT16"},
    {NNOptRtBF16, ElementKind::BFloat, 2, "BF16", "bf16", "bfloat16", "", "BFLOAT16"},
    {NNOptRtF32, ElementKind::Float, 4, "F32", "f32", "float32", "f4", "FLOAT"},
    {NNOptRtF64, ElementKind::Float, 8, "F64", "f64", "float64", "f8", "DOUBLE"},
};
// clang-format on
static_assert(std::size(kElementTypes) == NNOptRtF64 + 1);

inline const ElementInfo &getElementInfo(NNOptRtElementType code) {
  return kElementTypes[code];
}

inline const ElementInfo &getElementInfo(ElementType type) {
  return kElementTypes[static_cast<int>(type)];
}

/// Returns null if `type` is not in the table.
inline const ElementInfo *findElementInfo(Type type) {
  for (const ElementInfo &info : kElementTypes)
    if (info.getMLIRType(type.getContext()) == type)
      return &info;
  return nullptr;
}

/// Returns the type that has `name` in `column`, or null.
inline const ElementInfo *findElementInfo(StringLiteral ElementInfo::*column,
                                          StringRef name) {
  for (const ElementInfo &info : kElementTypes)
    if (!name.empty() && info.*column == name)
      return &info;
  return nullptr;
}

} // namespace mlir::nnopt

#endif // NNOPT_LIB_SUPPORT_ELEMENTTYPES_H
