module {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %g: tensor<f32> {ferrule.name = "g"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result.0"},
    tensor<2x3xf32> {ferrule.name = "result.1"}
  ) {
    %dot_general.w.0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    %tanh.w.0 = stablehlo.tanh %dot_general.w.0 : tensor<2x3xf32>
    %multiply.w.0 = stablehlo.multiply %tanh.w.0, %tanh.w.0 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %subtract_1.w.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply.w.0 : tensor<2x3xf32>
    %broadcast_in_dim.g.0 = stablehlo.broadcast_in_dim %g, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %compare.g.0 = stablehlo.compare EQ, %g, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %broadcast_in_dim.g.1 = stablehlo.broadcast_in_dim %compare.g.0, dims = [] : (tensor<i1>) -> tensor<2x3xi1>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.w.0 = stablehlo.compare EQ, %subtract_1.w.0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.g.0 = stablehlo.or %broadcast_in_dim.g.1, %compare.w.0 : tensor<2x3xi1>
    %multiply.g.0 = stablehlo.multiply %broadcast_in_dim.g.0, %subtract_1.w.0 : tensor<2x3xf32>
    %select.g.0 = stablehlo.select %or.g.0, %constant.0.0.2x3xf32, %multiply.g.0 : tensor<2x3xi1>, tensor<2x3xf32>
    %dot_general.x.0 = stablehlo.dot_general %x, %select.g.0, contracting_dims = [0] x [0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<3x3xf32>
    %dot_general.w.1 = stablehlo.dot_general %select.g.0, %w, contracting_dims = [1] x [1] : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
    return %dot_general.x.0, %dot_general.w.1 : tensor<3x3xf32>, tensor<2x3xf32>
  }
}
