module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "ShapeError", message = "matmul: the shapes do not match, as a slice's length is not 2"}
]} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %k: tensor<ui8> {ferrule.name = "k"}
  ) -> (
    tensor<3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %slice.w.0 = stablehlo.slice %w [0:1, 0:2] : (tensor<3x3xf32>) -> tensor<1x2xf32>
    %reshape.w.0 = stablehlo.reshape %slice.w.0 : (tensor<1x2xf32>) -> tensor<2xf32>
    %constant.2.ui8 = stablehlo.constant dense<2> : tensor<ui8>
    %add_2.k.0 = stablehlo.add %k, %constant.2.ui8 : tensor<ui8>
    %convert.k.0 = stablehlo.convert %k : (tensor<ui8>) -> tensor<i64>
    %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
    %minimum_3.k.0 = stablehlo.minimum %convert.k.0, %constant.3.i64 : tensor<i64>
    %convert.k.1 = stablehlo.convert %add_2.k.0 : (tensor<ui8>) -> tensor<i64>
    %minimum_3.k.1 = stablehlo.minimum %convert.k.1, %constant.3.i64 : tensor<i64>
    %subtract.k.0 = stablehlo.subtract %minimum_3.k.1, %minimum_3.k.0 : tensor<i64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %maximum_0.k.0 = stablehlo.maximum %subtract.k.0, %constant.0.i64 : tensor<i64>
    %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
    %compare.k.0 = stablehlo.compare EQ, %maximum_0.k.0, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.k.0 = stablehlo.select %compare.k.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %dynamic_slice.k.0 = stablehlo.dynamic_slice %w, %minimum_3.k.0, %constant.0.i64, sizes = [2, 3] : (tensor<3x3xf32>, tensor<i64>, tensor<i64>) -> tensor<2x3xf32>
    %dot_general.w.0 = stablehlo.dot_general %reshape.w.0, %dynamic_slice.k.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2xf32>, tensor<2x3xf32>) -> tensor<3xf32>
    return %dot_general.w.0, %select.k.0 : tensor<3xf32>, tensor<i32>
  }
}
