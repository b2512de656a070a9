//===- capi.c - Drives nnopt through MLIR's C API -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// RUN: nnopt-capi-test 2>&1 | FileCheck %s

#include "nnopt-c/Registration.h"

#include "mlir-c/Pass.h"

#include <stdio.h>

static const char kSource[] = "!t = tensor<1x2x5x5xf32>\n"
                              "!w = tensor<2x2x1x1xf32>\n"
                              "func.func @f(%x: !t, %w: !w) -> !t {\n"
                              "  %0 = nn.conv<NCHW> %x, %w : (!t, !w) -> !t\n"
                              "  %1 = nn.relu %0 : (!t) -> !t\n"
                              "  return %1 : !t\n"
                              "}";

static void printText(MlirStringRef text, void *stream) {
  fwrite(text.data, 1, text.length, stream);
}

static void loadAlone(MlirDialectHandle dialect, const char *op) {
  MlirContext context = mlirContextCreate();
  MlirStringRef name = mlirStringRefCreateFromCString(op);
  bool before = mlirContextIsRegisteredOperation(context, name);
  mlirDialectHandleLoadDialect(dialect, context);
  printText(mlirDialectHandleGetNamespace(dialect), stderr);
  fprintf(stderr, ": %d, then %d\n", before,
          mlirContextIsRegisteredOperation(context, name));
  mlirContextDestroy(context);
}

static void registerAlone(MlirDialectHandle dialect, const char *wanted) {
  MlirContext context = mlirContextCreate();
  mlirDialectHandleRegisterDialect(dialect, context);
  MlirDialect found = mlirContextGetOrLoadDialect(
      context, mlirStringRefCreateFromCString(wanted));
  fprintf(stderr, "registered: %s\n", mlirDialectIsNull(found) ? "no" : wanted);
  mlirContextDestroy(context);
}

static void runPipeline(MlirContext context, const char *pipeline) {
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(kSource));
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirLogicalResult result = mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      mlirStringRefCreateFromCString(pipeline), printText, stderr);
  if (mlirLogicalResultIsSuccess(result))
    result = mlirPassManagerRunOnOp(passes, root);
  if (mlirLogicalResultIsSuccess(result))
    mlirOperationDump(root);
  else
    fputs("failed\n", stderr);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
}

int main(void) {
  // CHECK: nn: 0, then 1
  loadAlone(mlirGetDialectHandle__nn__(), "nn.conv");
  // CHECK: dnnl: 0, then 1
  loadAlone(mlirGetDialectHandle__dnnl__(), "dnnl.reorder");
  // CHECK: dnnl: 0, then 1
  loadAlone(mlirGetDialectHandle__dnnl__(), "native.map");
  // CHECK: registered: native
  registerAlone(mlirGetDialectHandle__dnnl__(), "native");

  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  nnoptRegisterDialects(registry);
  nnoptRegisterPasses();
  // Two libraries in one process may each make this call.
  nnoptRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);

  // CHECK: nn.fused_conv<NHWC> {{.*}} then [relu]
  runPipeline(context, "builtin.module(nn-optimize{force-data-format=NHWC})");
  // CHECK: linalg.conv_2d_nchw_fchw
  runPipeline(context, "builtin.module(convert-nn-to-linalg)");
  // CHECK: llvm.call @nnoptRtExecute
  runPipeline(context, "builtin.module(nn-optimize,nn-lower-to-llvm)");
  // CHECK:      error: {{.*}}abacus
  // CHECK-NEXT: failed
  runPipeline(context, "builtin.module(nn-optimize{devices=abacus})");

  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  return 0;
}
