module attributes {ferrule.version = 1} {
  func.func @main(
    %m: tensor<3x3xf32> {ferrule.name = "m"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"}
  ) {
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %subtract.0 = stablehlo.subtract %broadcast_in_dim.0, %broadcast_in_dim.1 : tensor<3x3xi64>
    %constant.0.3x3xi64 = stablehlo.constant dense<0> : tensor<3x3xi64>
    %compare.0 = stablehlo.compare LE, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %select.m.0 = stablehlo.select %compare.0, %m, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    return %select.m.0 : tensor<3x3xf32>
  }
}
