module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %floor.x.0 = stablehlo.floor %x : tensor<2x3xf32>
    return %floor.x.0 : tensor<2x3xf32>
  }
}
