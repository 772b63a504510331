module attributes {ferrule.version = 1} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result.0"},
    tensor<3x3xf32> {ferrule.name = "result.1"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %tanh.w.0 = stablehlo.tanh %dot_general.w.0 : tensor<2x3xf32>
    %multiply.w.0 = stablehlo.multiply %tanh.w.0, %tanh.w.0 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %subtract_1.w.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply.w.0 : tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.w.0 = stablehlo.reduce(%tanh.w.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    %dot_general.x.0 = stablehlo.dot_general %x, %subtract_1.w.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<3x3xf32>
    return %reduce.w.0, %dot_general.x.0 : tensor<f32>, tensor<3x3xf32>
  }
}
