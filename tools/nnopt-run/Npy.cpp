//===- Npy.cpp - NumPy's file format --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A file is a magic string, a version, the length of a header, the header as a
// Python dictionary, and then the elements.
//
//===----------------------------------------------------------------------===//

#include "Npy.h"

#include "Support/ElementTypes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::nnopt;

static constexpr StringLiteral kMagic = "\x93NUMPY";

namespace {
struct Header {
  TensorSpec spec;
  bool isBigEndian;
  bool isFortranOrder;
};
} // namespace

static bool matchEntry(StringRef text, StringRef key, StringRef value,
                       SmallVectorImpl<StringRef> &groups) {
  return llvm::Regex(("['\"]" + key + "['\"] *: *" + value).str())
      .match(text, &groups);
}

static llvm::Expected<Header> parseHeader(StringRef text) {
  SmallVector<StringRef> type, order, shape;
  if (!matchEntry(text, "descr", "['\"]([<>|=]?)([^'\"]*)", type) ||
      !matchEntry(text, "fortran_order", "(True|False)", order) ||
      !matchEntry(text, "shape", "\\(([^)]*)\\)", shape))
    return llvm::createStringError("the header is not that of a plain array");
  const ElementInfo *element = findElementInfo(&ElementInfo::npyCode, type[2]);
  if (!element)
    return llvm::createStringError(
        "the dtype '" + type[2] +
        "' is not supported; save floats, integers or bools");

  Header header{
      {"", element->getElementType(), {}}, type[1] == ">", order[1] == "True"};
  SmallVector<StringRef> sizes;
  llvm::SplitString(shape[1], sizes, ", ");
  int64_t bytes = sizeof(double);
  for (StringRef text : sizes) {
    int64_t &size = header.spec.shape.emplace_back();
    // Python 2 marks a long integer.
    text.consume_back("L");
    if (text.getAsInteger(10, size) || size < 0 ||
        llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return llvm::createStringError("the shape (" + shape[1] +
                                     ") is not valid");
  }
  return header;
}

/// Returns where the element at row-major `index` is in a column-major array.
static int64_t getColumnMajorIndex(ArrayRef<int64_t> shape, int64_t index) {
  int64_t position = 0;
  for (int64_t size : llvm::reverse(shape)) {
    position = position * size + index % size;
    index /= size;
  }
  return position;
}

llvm::Expected<Array> nnopt::readNpy(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  StringRef contents = (*file)->getBuffer();
  if (contents.starts_with("PK"))
    return llvm::createStringError(
        "this is an archive, not a .npy file; save each array with numpy.save");
  if (!contents.consume_front(kMagic))
    return llvm::createStringError(
        "this is not a .npy file, as numpy.save writes");

  llvm::DataExtractor extractor(contents, /*IsLittleEndian=*/true, 0);
  llvm::DataExtractor::Cursor cursor(0);
  uint16_t version = extractor.getU16(cursor);
  StringRef text = extractor.getBytes(
      cursor, extractor.getUnsigned(cursor, version == 1 ? 2 : 4));
  if (version > 3) {
    llvm::consumeError(cursor.takeError());
    return llvm::createStringError("the format's version is not 1, 2 or 3");
  }
  if (llvm::errorToBool(cursor.takeError()))
    return llvm::createStringError("the file is cut off in its header");
  llvm::Expected<Header> header = parseHeader(text);
  if (!header)
    return header.takeError();

  const TensorSpec &spec = header->spec;
  StringRef data = contents.drop_front(cursor.tell());
  size_t size = spec.getElementBytes();
  int64_t count = spec.getNumElements();
  if (data.size() != count * size)
    return llvm::createStringError(
        "the file %s: its shape needs %zu bytes of data, but it has %zu",
        data.size() < count * size ? "is cut off" : "is too long", count * size,
        data.size());
  llvm::Expected<Array> array = Array::allocate(spec);
  if (!array)
    return array;
  char *to = array->getBytes().data();
  for (int64_t i = 0; i < count; ++i, to += size) {
    int64_t index =
        header->isFortranOrder ? getColumnMajorIndex(spec.shape, i) : i;
    std::copy_n(data.data() + index * size, size, to);
    if (header->isBigEndian)
      std::reverse(to, to + size);
    if (spec.type == ElementType::Bool)
      *to = static_cast<char>(*to != 0);
  }
  return array;
}

llvm::Error nnopt::writeNpy(raw_ostream &os, const Array &array) {
  const TensorSpec &spec = array.getSpec();
  if (spec.type == ElementType::BF16) {
    llvm::Expected<Array> widened = array.convert(ElementType::F32);
    return widened ? writeNpy(os, *widened) : widened.takeError();
  }
  std::string header = "{'descr': '<" +
                       getElementInfo(spec.type).npyCode.str() +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : spec.shape)
    header += std::to_string(size) + ", ";
  header += ")}";
  // The header ends in a line break, and the data start on a multiple of 64.
  size_t fixed = kMagic.size() + 2 * sizeof(uint16_t) + 1;
  header.resize(llvm::alignTo(fixed + header.size(), 64) - fixed, ' ');
  header += '\n';

  os << kMagic;
  llvm::support::endian::Writer writer(os, llvm::endianness::little);
  writer.write<uint16_t>(/*version=*/1);
  writer.write<uint16_t>(header.size());
  os << header << llvm::toStringRef(array.getBytes());
  return llvm::Error::success();
}
