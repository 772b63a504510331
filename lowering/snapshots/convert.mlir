module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xi8> {ferrule.name = "result"}
  ) {
    %convert.x.0 = stablehlo.convert %x : (tensor<2x3xf32>) -> tensor<2x3xi8>
    return %convert.x.0 : tensor<2x3xi8>
  }
}
