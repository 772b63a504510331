module attributes {ferrule.version = 1} {
  func.func private @running_prod_ab54faf4(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %transpose.arg0.0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %constant.0.0.3x2xf32 = stablehlo.constant dense<0.0> : tensor<3x2xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.1.0.2xf32, %carry.arg0.2 = %constant.0.0.3x2xf32) : tensor<i64>, tensor<2xf32>, tensor<3x2xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %transpose.arg0.0, %carry.arg0.0, %constant.0.i64, sizes = [1, 2] : (tensor<3x2xf32>, tensor<i64>, tensor<i64>) -> tensor<1x2xf32>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x2xf32>) -> tensor<2xf32>
      %multiply.arg0.0 = stablehlo.multiply %carry.arg0.1, %reshape.arg0.0 : tensor<2xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %multiply.arg0.0, dims = [1] : (tensor<2xf32>) -> tensor<1x2xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.2, %broadcast_in_dim.arg0.0, %carry.arg0.0, %constant.0.i64 : (tensor<3x2xf32>, tensor<1x2xf32>, tensor<i64>, tensor<i64>) -> tensor<3x2xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %multiply.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<2xf32>, tensor<3x2xf32>
    }
    %transpose.arg0.1 = stablehlo.transpose %while.arg0.2, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
    return %transpose.arg0.1 : tensor<2x3xf32>
  }
  func.func private @scale_3ab3ba8c(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %constant.0.0.2x3xf32 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x3xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x3xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x3xf32, %multiply.arg1.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg1.0 : tensor<2x3xf32>
  }
  func.func private @scale_e82459db(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> tensor<2xf32> {
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2xf32, %multiply.arg1.0 : tensor<2xi1>, tensor<2xf32>
    return %select.arg1.0 : tensor<2xf32>
  }
  func.func private @recurrence_2b5ecf0b(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %transpose.arg0.0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %transpose.arg1.0 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %constant.0.0.3x2xf32 = stablehlo.constant dense<0.0> : tensor<3x2xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.1.0.2xf32, %carry.arg0.2 = %constant.0.0.2xf32, %carry.arg0.3 = %constant.0.0.3x2xf32) : tensor<i64>, tensor<2xf32>, tensor<2xf32>, tensor<3x2xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %dynamic_slice.arg0.0 = stablehlo.dynamic_slice %transpose.arg0.0, %carry.arg0.0, %constant.0.i64, sizes = [1, 2] : (tensor<3x2xf32>, tensor<i64>, tensor<i64>) -> tensor<1x2xf32>
      %reshape.arg0.0 = stablehlo.reshape %dynamic_slice.arg0.0 : (tensor<1x2xf32>) -> tensor<2xf32>
      %dynamic_slice.arg0.1 = stablehlo.dynamic_slice %transpose.arg1.0, %carry.arg0.0, %constant.0.i64, sizes = [1, 2] : (tensor<3x2xf32>, tensor<i64>, tensor<i64>) -> tensor<1x2xf32>
      %reshape.arg0.1 = stablehlo.reshape %dynamic_slice.arg0.1 : (tensor<1x2xf32>) -> tensor<2xf32>
      %scale.arg0.0 = stablehlo.composite "ferrule.scale" %carry.arg0.1, %reshape.arg0.0 {decomposition = @scale_e82459db} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      %scale.arg0.1 = stablehlo.composite "ferrule.scale" %carry.arg0.2, %reshape.arg0.0 {decomposition = @scale_e82459db} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      %add.arg0.0 = stablehlo.add %scale.arg0.1, %reshape.arg0.1 : tensor<2xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %add.arg0.0, dims = [1] : (tensor<2xf32>) -> tensor<1x2xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.3, %broadcast_in_dim.arg0.0, %carry.arg0.0, %constant.0.i64 : (tensor<3x2xf32>, tensor<1x2xf32>, tensor<i64>, tensor<i64>) -> tensor<3x2xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.0, %scale.arg0.0, %add.arg0.0, %dynamic_update_slice.arg0.0 : tensor<i64>, tensor<2xf32>, tensor<2xf32>, tensor<3x2xf32>
    }
    %transpose.arg0.1 = stablehlo.transpose %while.arg0.3, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
    return %transpose.arg0.1 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %t: tensor<2x3xf32> {ferrule.name = "t"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %running_prod.x.0 = stablehlo.composite "ferrule.running_prod" %x {composite_attributes = {axis = 1, reverse = false}, decomposition = @running_prod_ab54faf4} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %constant.1.0.2x1xf32 = stablehlo.constant dense<1.0> : tensor<2x1xf32>
    %concatenate.x.0 = stablehlo.concatenate %constant.1.0.2x1xf32, %running_prod.x.0, dim = 1 : (tensor<2x1xf32>, tensor<2x3xf32>) -> tensor<2x4xf32>
    %slice.x.0 = stablehlo.slice %concatenate.x.0 [0:2, 0:3] : (tensor<2x4xf32>) -> tensor<2x3xf32>
    %scale.x.0 = stablehlo.composite "ferrule.scale" %t, %slice.x.0 {decomposition = @scale_3ab3ba8c} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    %recurrence.x.0 = stablehlo.composite "ferrule.recurrence" %x, %scale.x.0 {composite_attributes = {axis = 1, reverse = false}, decomposition = @recurrence_2b5ecf0b} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    return %recurrence.x.0 : tensor<2x3xf32>
  }
}
