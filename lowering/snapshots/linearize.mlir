module {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %t: tensor<3x3xf32> {ferrule.name = "t"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %tanh.w.0 = stablehlo.tanh %dot_general.w.0 : tensor<2x3xf32>
    %multiply.w.0 = stablehlo.multiply %tanh.w.0, %tanh.w.0 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %subtract_1.w.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply.w.0 : tensor<2x3xf32>
    %dot_general.t.0 = stablehlo.dot_general %x, %t, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.t.0 = stablehlo.compare EQ, %dot_general.t.0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.w.0 = stablehlo.compare EQ, %subtract_1.w.0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.t.0 = stablehlo.or %compare.t.0, %compare.w.0 : tensor<2x3xi1>
    %multiply.t.0 = stablehlo.multiply %dot_general.t.0, %subtract_1.w.0 : tensor<2x3xf32>
    %select.t.0 = stablehlo.select %or.t.0, %constant.0.0.2x3xf32, %multiply.t.0 : tensor<2x3xi1>, tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.t.0 = stablehlo.reduce(%select.t.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    return %reduce.t.0 : tensor<f32>
  }
}
