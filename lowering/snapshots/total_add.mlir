module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<3xf32> {ferrule.name = "result"}
  ) {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %while.x.0, %while.x.1 = stablehlo.while(%carry.x.0 = %constant.0.i64, %carry.x.1 = %constant.0.0.3xf32) : tensor<i64>, tensor<3xf32>
    cond {
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %compare.x.0 = stablehlo.compare LT, %carry.x.0, %constant.2.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.x.0 : tensor<i1>
    } do {
      %dynamic_slice.x.0 = stablehlo.dynamic_slice %x, %carry.x.0, %constant.0.i64, sizes = [1, 3] : (tensor<2x3xf32>, tensor<i64>, tensor<i64>) -> tensor<1x3xf32>
      %reshape.x.0 = stablehlo.reshape %dynamic_slice.x.0 : (tensor<1x3xf32>) -> tensor<3xf32>
      %add.x.0 = stablehlo.add %carry.x.1, %reshape.x.0 : tensor<3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.x.0 = stablehlo.add %carry.x.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.x.0, %add.x.0 : tensor<i64>, tensor<3xf32>
    }
    return %while.x.1 : tensor<3xf32>
  }
}
