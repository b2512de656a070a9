//===- FormerOps.td - Native ops under their released names ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_FORMEROPS_TD
#define NNOPT_DIALECT_DNNL_FORMEROPS_TD

include "nnopt/Dialect/Native/NativeOps.td"

// MLIR lets a dialect rename an op only while it parses the custom form. The
// generic form and bytecode give these ops, which lower as the native ones do.
class DNNL_FormerOp<Op current, list<Trait> traits = [DNNL_Pitched]>
    : DNNL_KernelOp<DNNL_Dialect, "native_" # current.opName, current.summary,
                    (ins), traits> {
  let arguments = current.arguments;
  let hasCustomAssemblyFormat = 0;
}

def DNNL_FormerAttentionOp : DNNL_FormerOp<Native_AttentionOp, []>;
def DNNL_FormerConvolutionOp : DNNL_FormerOp<Native_ConvolutionOp>;
def DNNL_FormerDepthwiseBlockOp : DNNL_FormerOp<Native_DepthwiseBlockOp>;
def DNNL_FormerLayerNormalizationOp : DNNL_FormerOp<Native_LayerNormalizationOp>;
def DNNL_FormerMapOp : DNNL_FormerOp<Native_MapOp>;
def DNNL_FormerPoolingOp : DNNL_FormerOp<Native_PoolingOp>;
def DNNL_FormerRmsNormalizationOp : DNNL_FormerOp<Native_RmsNormalizationOp>;

#endif // NNOPT_DIALECT_DNNL_FORMEROPS_TD
