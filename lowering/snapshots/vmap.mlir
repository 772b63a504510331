module attributes {ferrule.version = 1} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %tanh.w.0 = stablehlo.tanh %dot_general.w.0 : tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.w.0 = stablehlo.reduce(%tanh.w.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    return %reduce.w.0 : tensor<2xf32>
  }
}
