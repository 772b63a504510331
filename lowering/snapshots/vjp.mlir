module attributes {ferrule.version = 1} {
  func.func private @scale_3ab3ba8c(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x3xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x3xf32, %multiply.arg1.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg1.0 : tensor<2x3xf32>
  }
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %g: tensor<f32> {ferrule.name = "g"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result.0"},
    tensor<2x3xf32> {ferrule.name = "result.1"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %tanh.w.0 = stablehlo.tanh %dot_general.w.0 : tensor<2x3xf32>
    %multiply.w.0 = stablehlo.multiply %tanh.w.0, %tanh.w.0 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %subtract_1.w.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply.w.0 : tensor<2x3xf32>
    %broadcast_in_dim.g.0 = stablehlo.broadcast_in_dim %g, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %scale.g.0 = stablehlo.composite "ferrule.scale" %broadcast_in_dim.g.0, %subtract_1.w.0 {decomposition = @scale_3ab3ba8c} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %dot_general.x.0 = stablehlo.dot_general %x, %scale.g.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<3x3xf32>
    %dot_general.w.1 = stablehlo.dot_general %scale.g.0, %w, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    return %dot_general.x.0, %dot_general.w.1 : tensor<3x3xf32>, tensor<2x3xf32>
  }
}
