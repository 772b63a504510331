module attributes {ferrule.version = 1} {
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %xs: tensor<2x3xf32> {ferrule.name = "xs"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    %slice.xs.0 = stablehlo.slice %xs [0:1, 0:3] : (tensor<2x3xf32>) -> tensor<1x3xf32>
    %reshape.xs.0 = stablehlo.reshape %slice.xs.0 : (tensor<1x3xf32>) -> tensor<3xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %while.w.0, %while.xs.0, %while.w.1 = stablehlo.while(%carry.w.0 = %constant.0.i64, %carry.xs.0 = %reshape.xs.0, %carry.w.1 = %constant.0.0.2x3xf32) : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>
    cond {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %compare.w.0 = stablehlo.compare LT, %carry.w.0, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.w.0 : tensor<i1>
    } do {
      %dynamic_slice.w.0 = stablehlo.dynamic_slice %xs, %carry.w.0, %constant.0.i64, sizes = [1, 3] : (tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.w.0 = stablehlo.reshape %dynamic_slice.w.0 : (tensor<1x3xf32>) -> tensor<3xf32>
      %dot_general.w.0 = stablehlo.dot_general %carry.xs.0, %w, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
      %add.w.0 = stablehlo.add %dot_general.w.0, %reshape.w.0 : tensor<3xf32>
      %tanh.w.0 = stablehlo.tanh %add.w.0 : tensor<3xf32>
      %broadcast_in_dim.xs.0 = stablehlo.broadcast_in_dim %carry.xs.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.w.0 = stablehlo.dynamic_update_slice %carry.w.1, %broadcast_in_dim.xs.0, %carry.w.0, %constant.0.i64 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<2x3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.w.0 = stablehlo.add %carry.w.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.w.0, %tanh.w.0, %dynamic_update_slice.w.0 : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>
    }
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.w.0 = stablehlo.reduce(%while.w.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    return %reduce.w.0 : tensor<f32>
  }
}
