module attributes {ferrule.version = 1} {
  func.func private @running_max_ab54faf4(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %transpose.arg0.0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0xFF800000.2xf32 = stablehlo.constant dense<0xFF800000> : tensor<2xf32>
    %constant.0.0.3x2xf32 = stablehlo.constant dense<0.0> : tensor<3x2xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0xFF800000.2xf32, %carry.arg0.2 = %constant.0.0.3x2xf32) : tensor<i64>, tensor<2xf32>, tensor<3x2xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %transpose.arg0.0, %carry.arg0.0, %constant.0.i64, sizes = [1, 2] : (tensor<3x2xf32>, tensor<i64>, tensor<i64>) -> tensor<1x2xf32>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x2xf32>) -> tensor<2xf32>
      %maximum.arg0.0 = stablehlo.maximum %carry.arg0.1, %reshape.arg0.0 : tensor<2xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %maximum.arg0.0, dims = [1] : (tensor<2xf32>) -> tensor<1x2xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.2, %broadcast_in_dim.arg0.0, %carry.arg0.0, %constant.0.i64 : (tensor<3x2xf32>, tensor<1x2xf32>, tensor<i64>, tensor<i64>) -> tensor<3x2xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %maximum.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<2xf32>, tensor<3x2xf32>
    }
    %transpose.arg0.1 = stablehlo.transpose %while.arg0.2, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
    return %transpose.arg0.1 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %running_max.x.0 = stablehlo.composite "ferrule.running_max" %x {composite_attributes = {axis = 1, reverse = false}, decomposition = @running_max_ab54faf4} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %running_max.x.0 : tensor<2x3xf32>
  }
}
