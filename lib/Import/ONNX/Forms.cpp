//===- Forms.cpp - How values pass through branches and loops -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Forms.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static Form getTensorForm(Type type) { return {std::nullopt, type}; }

static Form getPackedForm(RankedTensorType item) {
  Form form{Container::Kind::Packed, item};
  llvm::transform(getPackedTypes(item), std::back_inserter(form.parts),
                  getTensorForm);
  return form;
}

Form Form::get(Value value) {
  if (!isContainer(value))
    return getTensorForm(value.getType());
  Container container = Container::get(value);
  if (container.kind == Container::Kind::Packed)
    return getPackedForm(cast<RankedTensorType>(container.type));
  Form form{container.kind, container.type};
  llvm::transform(container.parts, std::back_inserter(form.parts), get);
  return form;
}

/// Returns the form of an optional's value, or null if it has none.
static const Form *getPayload(const Form &form) {
  if (form.kind == Container::Kind::Absent)
    return nullptr;
  return form.kind == Container::Kind::Maybe ? &form.parts.back() : &form;
}

static std::optional<Form> joinOptionals(const Form &lhs, const Form &rhs) {
  const Form *first = getPayload(lhs), *second = getPayload(rhs);
  std::optional<Form> payload =
      (first ? first : second)->join(second ? *second : *first);
  if (!payload)
    return std::nullopt;
  Type flag = RankedTensorType::get(
      {}, IntegerType::get(payload->type.getContext(), 1));
  return Form{Container::Kind::Maybe, {}, {getTensorForm(flag), *payload}};
}

static std::optional<Form> joinSequences(const Form &lhs, const Form &rhs) {
  if (lhs.kind == Container::Kind::List && rhs.kind == lhs.kind &&
      lhs.type == rhs.type && lhs.parts.size() == rhs.parts.size()) {
    Form form{lhs.kind, lhs.type};
    for (auto [first, second] : llvm::zip(lhs.parts, rhs.parts)) {
      std::optional<Form> part = first.join(second);
      if (!part)
        return std::nullopt;
      form.parts.push_back(*part);
    }
    return form;
  }
  SmallVector<Type> types;
  for (const Form *form : {&lhs, &rhs}) {
    if (form->kind == Container::Kind::Packed)
      types.push_back(form->type);
    else
      for (const Form &part : form->parts)
        types.push_back(part.type);
  }
  RankedTensorType item = joinTypes(types);
  return item ? std::optional(getPackedForm(item)) : std::nullopt;
}

std::optional<Form> Form::join(const Form &other) const {
  if (*this == other)
    return *this;
  if (getPayload(*this) != this || getPayload(other) != &other)
    return joinOptionals(*this, other);
  if (kind && other.kind)
    return joinSequences(*this, other);
  Type joined = kind || other.kind ? nullptr : joinTypes({type, other.type});
  return joined ? std::optional(getTensorForm(joined)) : std::nullopt;
}

void Form::appendTypes(SmallVectorImpl<Type> &types) const {
  if (!kind)
    types.push_back(type);
  for (const Form &part : parts)
    part.appendTypes(types);
}

void Form::flatten(Node &node, Value value,
                   SmallVectorImpl<Value> &tensors) const {
  GraphState &graph = node.getGraph();
  value = graph.refine(value);
  if (!kind || !value) {
    value = value ? graph.materialize(value) : nullptr;
    if (value && value.getType() != type)
      value = IdentityOp::create(graph.builder, node.getLoc(), type, value);
    return tensors.push_back(value);
  }

  auto createFlag = [&](bool isPresent) {
    return node.createScalar(node.getBuilder().getI1Type(), isPresent);
  };
  std::optional<Container> given;
  if (isContainer(value))
    given = Container::read(node, value);
  if (kind == Container::Kind::Packed) {
    given = pack(node, *given, cast<RankedTensorType>(type));
  } else if (kind == Container::Kind::Maybe && given &&
             given->kind == Container::Kind::Absent) {
    // Zeros are a false flag, and something in place of the value.
    SmallVector<Type> types;
    appendTypes(types);
    for (Type each : types)
      tensors.push_back(createZeros(node, cast<RankedTensorType>(each)));
    return;
  } else if (!given || given->kind != kind) {
    given = {Container::Kind::Maybe, {}, {createFlag(true), value}};
  }
  for (auto [form, part] : llvm::zip_equal(parts, given->parts))
    form.flatten(node, part, tensors);
}

Value Form::unflatten(Node &node, ValueRange &tensors) const {
  if (!kind)
    return std::exchange(tensors, tensors.drop_front()).front();
  Container container{*kind, type};
  for (const Form &part : parts)
    container.parts.push_back(part.unflatten(node, tensors));
  return container.create(node);
}
