module attributes {ferrule.version = 1} {
  func.func @main(
    %x1: tensor<2x3xf32> {ferrule.name = "x1"},
    %x2: tensor<2x3xf32> {ferrule.name = "x2"}
  ) -> (
    tensor<2x3xi1> {ferrule.name = "result"}
  ) {
    %compare.x2.0 = stablehlo.compare GE, %x1, %x2 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    return %compare.x2.0 : tensor<2x3xi1>
  }
}
