module attributes {ferrule.version = 1} {
  func.func private @scale_52a02ded(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>) -> tensor<2x2xf32> {
    %constant.0.0.2x2xf32 = stablehlo.constant dense<0.0> : tensor<2x2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.2x2xf32 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.2x2xf32 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<2x2xi1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<2x2xf32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.2x2xf32, %multiply.arg1.0 : tensor<2x2xi1>, tensor<2x2xf32>
    return %select.arg1.0 : tensor<2x2xf32>
  }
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
    %scale.x.0 = stablehlo.composite "ferrule.scale" %convert.0, %broadcast_in_dim.x.0 {decomposition = @scale_52a02ded} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    return %scale.x.0 : tensor<2x2xf32>
  }
}
