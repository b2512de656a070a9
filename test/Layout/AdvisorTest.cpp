//===- AdvisorTest.cpp - The nn ops answer questions about devices --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::nn;

// No pass runs here, and nothing is registered but the dialects.
TEST(Advisor, AnOpForwardsToTheTarget) {
  MLIRContext context;
  context.loadDialect<func::FuncDialect, NNDialect>();
  auto module = parseSourceString<ModuleOp>(R"(
    func.func @f(%x: tensor<1x32x9x9xf32>, %w: tensor<32x1x3x3xf32>) {
      %0 = nn.conv<NCHW> %x, %w groups = 32
        : (tensor<1x32x9x9xf32>, tensor<32x1x3x3xf32>) -> tensor<1x32x7x7xf32>
      return
    })",
                                            &context);
  ASSERT_TRUE(module);
  ConvOp conv;
  module->walk([&](ConvOp op) { conv = op; });
  auto getDevices = [&](const std::string &name) {
    return *Devices::parse(ArrayRef(name), module->getLoc());
  };

  Devices gpu = getDevices("gpu:sm_70"), cpu = getDevices("cpu:avx2");
  EXPECT_EQ(conv.getOptimalFormat(gpu), DataFormat::NCHW);
  EXPECT_EQ(conv.getFormatCost(DataFormat::NHWC, gpu), 32 * (81 + 49) * 4);
  EXPECT_EQ(conv.getOptimalFormat(cpu), std::nullopt);
  EXPECT_LT(conv.getFormatCost(DataFormat::NHWC, cpu),
            conv.getFormatCost(DataFormat::NCHW, cpu));
  EXPECT_TRUE(conv.getBlockedCost(8, cpu).has_value());
}
