module {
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
    %while.xs.0, %while.xs.1, %while.xs.2 = stablehlo.while(%carry.xs.0 = %constant.0.i64, %carry.xs.1 = %reshape.xs.0, %carry.xs.2 = %constant.0.0.2x3xf32) : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>
    cond {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %compare.xs.0 = stablehlo.compare LT, %carry.xs.0, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.xs.0 : tensor<i1>
    } do {
      %dynamic_slice.xs.0 = stablehlo.dynamic_slice %xs, %carry.xs.0, %constant.0.i64, sizes = [1, 3] : (tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.xs.1 = stablehlo.reshape %dynamic_slice.xs.0 : (tensor<1x3xf32>) -> tensor<3xf32>
      %dot_general.w.0 = stablehlo.dot_general %carry.xs.1, %w, contracting_dims = [0] x [0] : (tensor<3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
      %add.w.0 = stablehlo.add %dot_general.w.0, %reshape.xs.1 : tensor<3xf32>
      %tanh.w.0 = stablehlo.tanh %add.w.0 : tensor<3xf32>
      %broadcast_in_dim.xs.0 = stablehlo.broadcast_in_dim %carry.xs.1, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.xs.0 = stablehlo.dynamic_update_slice %carry.xs.2, %broadcast_in_dim.xs.0, %carry.xs.0, %constant.0.i64 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<2x3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add.xs.0 = stablehlo.add %carry.xs.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add.xs.0, %tanh.w.0, %dynamic_update_slice.xs.0 : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>
    }
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.xs.0 = stablehlo.reduce(%while.xs.2 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    return %reduce.xs.0 : tensor<f32>
  }
}
