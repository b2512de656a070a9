// RUN: nnopt-opt %s --nn-layout-assignment='devices=gpu:sm_70 graphviz=%t.dot' -o %t
// RUN: FileCheck %s --input-file=%t.dot --match-full-lines
// RUN: nnopt-opt %s --nn-optimize='target=dnnl force-data-format=nChw8c graphviz=%t.dot' -o %t
// RUN: FileCheck %s --input-file=%t.dot --check-prefix=BLOCKED

// CHECK:      digraph layouts {
// CHECK-NEXT:   node [{{.*}}];
// CHECK-NEXT:   [[SPATIAL:n[0-9]+]] [label="spatial\nnn.conv NCHW", fillcolor=lightblue];
// CHECK-NEXT:   [[THERE:n[0-9]+]] [label="{{.*}}nn.transpose ", shape=diamond, fillcolor=tomato];
// CHECK-NEXT:   [[POINT:n[0-9]+]] [label="pointwise\nnn.conv NHWC", fillcolor=palegreen];

// Quotes, Graphviz's escapes, entities, line breaks and bad UTF-8 are inert.
// CHECK-NEXT:   [[RELU:n[0-9]+]] [label="a\"]; b -> c \\N &amp;lt; {{[^"]+}}\\\nnn.relu NHWC", fillcolor=palegreen];

// CHECK-NEXT:   [[BACK:n[0-9]+]] [label="{{.*}}nn.transpose ", shape=diamond, fillcolor=tomato];
// CHECK:        [[X:n[0-9]+]] [label="argument 0", {{.*}}];
// CHECK-NEXT:   [[X]] -> [[SPATIAL]] [label="tensor<2x3x8x6xf32>"];
// CHECK:        [[SPATIAL]] -> [[THERE]] [label="tensor<2x5x6x4xf32>"];
// CHECK-NEXT:   [[THERE]] -> [[POINT]] [label="tensor<2x6x4x5xf32>"];
// CHECK:        [[POINT]] -> [[RELU]] [label="tensor<2x6x4x5xf32>"];
// CHECK-NEXT:   [[RELU]] -> [[BACK]] [label="tensor<2x6x4x5xf32>"];
// CHECK:      }

// BLOCKED: [label="spatial\nnn.conv nChw8c", fillcolor=gold];

!y = tensor<2x5x6x4xf32>

func.func @f(%x: tensor<2x3x8x6xf32>, %w: tensor<5x3x3x3xf32>, %v: tensor<5x5x1x1xf32>) -> !y {
  %0 = nn.conv<NCHW> %x, %w : (tensor<2x3x8x6xf32>, tensor<5x3x3x3xf32>) -> !y loc("spatial")
  %1 = nn.conv<NCHW> %0, %v : (!y, tensor<5x5x1x1xf32>) -> !y loc("pointwise")
  %2 = nn.relu %1 : (!y) -> !y loc("a\22]; b -> c \\N &lt;\0A\FF\\")
  return %2 : !y
}
