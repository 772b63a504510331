module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<4x2x3xf32> {ferrule.name = "result"}
  ) {
    %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %x, dims = [1, 2] : (tensor<2x3xf32>) -> tensor<4x2x3xf32>
    return %broadcast_in_dim.x.0 : tensor<4x2x3xf32>
  }
}
