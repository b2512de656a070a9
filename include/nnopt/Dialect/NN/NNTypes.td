//===- NNTypes.td - The types that nn ops take ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNTYPES_TD
#define NNOPT_DIALECT_NN_NNTYPES_TD

include "mlir/IR/OpBase.td"

def NN_Float : AnyTypeOf<[F16, BF16, F32, F64], "float">;
def NN_Number : AnyTypeOf<[NN_Float, I8, I16, I32, I64, UI8, UI16, UI32, UI64],
                          "float or integer">;
def NN_Element : AnyTypeOf<[NN_Number, I1], "float, integer or i1">;

def NN_FloatTensor : RankedTensorOf<[NN_Float]>;
def NN_NumberTensor : RankedTensorOf<[NN_Number]>;
def NN_IntegerTensor
    : RankedTensorOf<[I8, I16, I32, I64, UI8, UI16, UI32, UI64]>;
def NN_Tensor : RankedTensorOf<[NN_Element]>;
def NN_BoolTensor : RankedTensorOf<[I1]>;
def NN_IndexTensor : RankedTensorOf<[I32, I64]>;
def NN_Vector : RankedTensorOf<[NN_Float], [HasAnyRankOfPred<[1]>],
                               "1D tensor">;

#endif // NNOPT_DIALECT_NN_NNTYPES_TD
