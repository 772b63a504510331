module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xi32> {ferrule.name = "result"}
  ) {
    %bitcast_convert.x.0 = stablehlo.bitcast_convert %x : (tensor<2x3xf32>) -> tensor<2x3xi32>
    return %bitcast_convert.x.0 : tensor<2x3xi32>
  }
}
