module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<1x2xf32> {ferrule.name = "result"}
  ) {
    %slice.x.0 = stablehlo.slice %x [1:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
    return %slice.x.0 : tensor<1x2xf32>
  }
}
