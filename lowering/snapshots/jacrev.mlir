module {
  func.func @main(
    %x: tensor<2xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x2xf32> {ferrule.name = "result"}
  ) {
    %cosine.x.0 = stablehlo.cosine %x : tensor<2xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<2xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<2xi64>) -> tensor<2x2xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<2xi64>) -> tensor<2x2xi64>
    %compare.0 = stablehlo.compare EQ, %broadcast_in_dim.0, %broadcast_in_dim.1 : (tensor<2x2xi64>, tensor<2x2xi64>) -> tensor<2x2xi1>
    %convert.0 = stablehlo.convert %compare.0 : (tensor<2x2xi1>) -> tensor<2x2xf32>
    %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %cosine.x.0, dims = [1] : (tensor<2xf32>) -> tensor<2x2xf32>
    %constant.0.0.2x2xf32 = stablehlo.constant dense<0.0> : tensor<2x2xf32>
    %compare.1 = stablehlo.compare EQ, %convert.0, %constant.0.0.2x2xf32 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %compare.x.0 = stablehlo.compare EQ, %cosine.x.0, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %broadcast_in_dim.x.1 = stablehlo.broadcast_in_dim %compare.x.0, dims = [1] : (tensor<2xi1>) -> tensor<2x2xi1>
    %or.x.0 = stablehlo.or %compare.1, %broadcast_in_dim.x.1 : tensor<2x2xi1>
    %multiply.x.0 = stablehlo.multiply %convert.0, %broadcast_in_dim.x.0 : tensor<2x2xf32>
    %select.x.0 = stablehlo.select %or.x.0, %constant.0.0.2x2xf32, %multiply.x.0 : tensor<2x2xi1>, tensor<2x2xf32>
    return %select.x.0 : tensor<2x2xf32>
  }
}
