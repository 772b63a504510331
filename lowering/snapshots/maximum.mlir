module attributes {ferrule.version = 1} {
  func.func @main(
    %x1: tensor<2x3xf32> {ferrule.name = "x1"},
    %x2: tensor<2x3xf32> {ferrule.name = "x2"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %maximum.x2.0 = stablehlo.maximum %x1, %x2 : tensor<2x3xf32>
    return %maximum.x2.0 : tensor<2x3xf32>
  }
}
