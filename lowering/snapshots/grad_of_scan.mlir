module attributes {ferrule.version = 1} {
  func.func private @scale_7e4dc41a(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<3xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.3xf32, %multiply.arg1.0 : tensor<3xi1>, tensor<3xf32>
    return %select.arg1.0 : tensor<3xf32>
  }
  func.func @main(
    %w: tensor<3x3xf32> {ferrule.name = "w"},
    %xs: tensor<2x3xf32> {ferrule.name = "xs"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"}
  ) {
    %slice.xs.0 = stablehlo.slice %xs [0:1, 0:3] : (tensor<2x3xf32>) -> tensor<1x3xf32>
    %reshape.xs.0 = stablehlo.reshape %slice.xs.0 : (tensor<1x3xf32>) -> tensor<3xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %while.w.0, %while.xs.0, %while.w.1, %while.w.2 = stablehlo.while(%carry.w.0 = %constant.0.i64, %carry.xs.0 = %reshape.xs.0, %carry.w.1 = %constant.0.0.2x3xf32, %carry.w.2 = %constant.0.0.2x3xf32) : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>, tensor<2x3xf32>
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
      %multiply.w.0 = stablehlo.multiply %tanh.w.0, %tanh.w.0 : tensor<3xf32>
      %constant.1.0.3xf32 = stablehlo.constant dense<1.0> : tensor<3xf32>
      %subtract_1.w.0 = stablehlo.subtract %constant.1.0.3xf32, %multiply.w.0 : tensor<3xf32>
      %broadcast_in_dim.xs.0 = stablehlo.broadcast_in_dim %carry.xs.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.w.0 = stablehlo.dynamic_update_slice %carry.w.1, %broadcast_in_dim.xs.0, %carry.w.0, %constant.0.i64 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<2x3xf32>
      %broadcast_in_dim.w.0 = stablehlo.broadcast_in_dim %subtract_1.w.0, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.w.1 = stablehlo.dynamic_update_slice %carry.w.2, %broadcast_in_dim.w.0, %carry.w.0, %constant.0.i64 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<2x3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.w.0 = stablehlo.add %carry.w.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.w.0, %tanh.w.0, %dynamic_update_slice.w.0, %dynamic_update_slice.w.1 : tensor<i64>, tensor<3xf32>, tensor<2x3xf32>, tensor<2x3xf32>
    }
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %while.w.3, %while.w.4, %while.w.5 = stablehlo.while(%carry.w.3 = %constant.0.i64, %carry.w.4 = %constant.0.0.3xf32, %carry.w.5 = %constant.0.0.3x3xf32) : tensor<i64>, tensor<3xf32>, tensor<3x3xf32>
    cond {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %compare.w.1 = stablehlo.compare LT, %carry.w.3, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.w.1 : tensor<i1>
    } do {
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %subtract_1.w.1 = stablehlo.subtract %constant.1.i64, %carry.w.3 : tensor<i64>
      %dynamic_slice.w.1 = stablehlo.dynamic_slice %while.w.1, %subtract_1.w.1, %constant.0.i64, sizes = [1, 3] : (tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.w.1 = stablehlo.reshape %dynamic_slice.w.1 : (tensor<1x3xf32>) -> tensor<3xf32>
      %dynamic_slice.w.2 = stablehlo.dynamic_slice %while.w.2, %subtract_1.w.1, %constant.0.i64, sizes = [1, 3] : (tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.w.2 = stablehlo.reshape %dynamic_slice.w.2 : (tensor<1x3xf32>) -> tensor<3xf32>
      %scale.w.0 = stablehlo.composite "ferrule.scale" %carry.w.4, %reshape.w.2 {decomposition = @scale_7e4dc41a} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %dot_general.w.1 = stablehlo.dot_general %reshape.w.1, %scale.w.0, contracting_dims = [] x [], precision = [HIGHEST, HIGHEST] : (tensor<3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
      %dot_general.w.2 = stablehlo.dot_general %scale.w.0, %w, contracting_dims = [0] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
      %constant.1.0.3xf32 = stablehlo.constant dense<1.0> : tensor<3xf32>
      %add_1.w.1 = stablehlo.add %constant.1.0.3xf32, %dot_general.w.2 : tensor<3xf32>
      %add.w.1 = stablehlo.add %carry.w.5, %dot_general.w.1 : tensor<3x3xf32>
      %add_1.w.2 = stablehlo.add %carry.w.3, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.w.2, %add_1.w.1, %add.w.1 : tensor<i64>, tensor<3xf32>, tensor<3x3xf32>
    }
    return %while.w.5 : tensor<3x3xf32>
  }
}
