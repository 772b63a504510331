module attributes {ferrule.version = 1} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"}
  ) {
    %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %dynamic_update_slice.x.0 = stablehlo.dynamic_update_slice %w, %x, %constant.1.i64, %constant.0.i64 : (tensor<3x3xf32>, tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
    return %dynamic_update_slice.x.0 : tensor<3x3xf32>
  }
}
