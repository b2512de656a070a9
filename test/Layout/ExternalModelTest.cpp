//===- ExternalModelTest.cpp - Another dialect's ops join in --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestDialect.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::test;

/// Transposing the argument costs 840 bytes, and the result 1120.
static std::string getKernel(const std::string &attributes) {
  return R"(
    func.func @f(%x: tensor<2x3x5x7xf32>) -> tensor<2x4x5x7xf32> {
      %0 = "test.kernel"(%x) {format = "NCHW", )" +
         attributes + R"(} : (tensor<2x3x5x7xf32>) -> tensor<2x4x5x7xf32>
      return %0 : tensor<2x4x5x7xf32>
    })";
}

static std::string getSwitchedKernel(const std::string &attributes) {
  return R"(
    func.func @f(%x: tensor<2x3x5x7xf32>) -> tensor<2x4x5x7xf32> {
      %0 = nn.transpose %x by [0, 2, 3, 1] : (tensor<2x3x5x7xf32>) -> tensor<2x5x7x3xf32>
      %1 = "test.kernel"(%0) {format = "NHWC", )" +
         attributes + R"(} : (tensor<2x5x7x3xf32>) -> tensor<2x5x7x4xf32>
      %2 = nn.transpose %1 by [0, 3, 1, 2] : (tensor<2x5x7x4xf32>) -> tensor<2x4x5x7xf32>
      return %2 : tensor<2x4x5x7xf32>
    })";
}

static constexpr StringLiteral kReverse = R"(
  func.func @f(%x: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
    %0 = nn.transpose %x by [2, 0, 1] : (tensor<?x3x4xf32>) -> tensor<4x?x3xf32>
    %1 = "test.reverse"(%0) {axis = 0} : (tensor<4x?x3xf32>) -> tensor<4x?x3xf32>
    %2 = nn.transpose %1 by [1, 2, 0] : (tensor<4x?x3xf32>) -> tensor<?x3x4xf32>
    return %2 : tensor<?x3x4xf32>
  })";

static constexpr StringLiteral kFoldedReverse = R"(
  func.func @f(%x: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
    %0 = "test.reverse"(%x) {axis = 2} : (tensor<?x3x4xf32>) -> tensor<?x3x4xf32>
    return %0 : tensor<?x3x4xf32>
  })";

static std::string print(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

namespace {
struct WithoutModels : testing::Test {
  void expect(std::unique_ptr<Pass> pass, StringRef options, StringRef before,
              StringRef after) {
    OwningOpRef<ModuleOp> actual = context.parse(before);
    OwningOpRef<ModuleOp> expected = context.parse(after);
    ASSERT_TRUE(actual && expected);
    ASSERT_TRUE(succeeded(context.run(*actual, std::move(pass), options)));
    EXPECT_EQ(print(*actual), print(*expected));
  }

  TestContext context;
};

struct ExternalModels : WithoutModels {
  ExternalModels() { context.attachModels(); }
};
} // namespace

TEST_F(WithoutModels, OpsAreLeftAlone) {
  std::string kernel = getKernel("NCHW = 9999");
  expect(createLayoutAssignmentPass(), "force-data-format=NHWC", kernel,
         kernel);
  expect(createMoveTransposesPass(), "", kReverse, kReverse);
}

TEST_F(ExternalModels, SwitchOnceTheGainExceedsTheTransposes) {
  expect(createLayoutAssignmentPass(), "devices=cpu:avx2",
         getKernel("NCHW = 1959"), getKernel("NCHW = 1959"));
  expect(createLayoutAssignmentPass(), "devices=cpu:avx2",
         getKernel("NCHW = 1961"), getSwitchedKernel("NCHW = 1961"));
}

TEST_F(ExternalModels, PreferenceBindsOnlyPerOp) {
  std::string attributes = R"(prefers = "NHWC", NCHW = 1)";
  expect(createLayoutAssignmentPass(), "devices=gpu:sm_70",
         getKernel(attributes), getSwitchedKernel(attributes));
  expect(createLayoutAssignmentPass(), "devices=gpu:sm_70 strategy=global",
         getKernel(attributes), getKernel(attributes));
}

TEST_F(ExternalModels, FormatCanBeForced) {
  expect(createLayoutAssignmentPass(), "force-data-format=NHWC",
         getKernel("NHWC = 9999"), getSwitchedKernel("NHWC = 9999"));
}

TEST_F(ExternalModels, TakeBlocks) {
  std::string costs = "NCHW = 9999, NHWC = 9999, blocked = 0";
  expect(createLayoutAssignmentPass(), "devices=cpu:avx512 target=dnnl",
         getKernel(costs), getKernel(costs + ", dnnl.block = 16"));
}

TEST_F(ExternalModels, FoldPermutations) {
  expect(createMoveTransposesPass(), "", kReverse, kFoldedReverse);
  expect(createLayoutAssignmentPass(), "", kReverse, kFoldedReverse);
  expect(createMoveTransposesPass(), "fold-transpose-in-ops=false", kReverse,
         kReverse);
}

TEST_F(ExternalModels, FoldAnOperandsTranspose) {
  expect(createMoveTransposesPass(), "", R"(
    func.func @f(%x: tensor<2x3xf32>) -> i64 {
      %0 = nn.transpose %x by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
      %1 = "test.count"(%0) : (tensor<3x2xf32>) -> i64
      return %1 : i64
    })",
         R"(
    func.func @f(%x: tensor<2x3xf32>) -> i64 {
      %0 = "test.count"(%x) : (tensor<2x3xf32>) -> i64
      return %0 : i64
    })");
}
