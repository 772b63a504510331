module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf8E4M3FN> {ferrule.name = "result"}
  ) {
    %convert.x.0 = stablehlo.convert %x : (tensor<2x3xf32>) -> tensor<2x3xf8E4M3FN>
    %convert.x.1 = stablehlo.convert %x : (tensor<2x3xf32>) -> tensor<2x3xi4>
    %convert.x.2 = stablehlo.convert %convert.x.1 : (tensor<2x3xi4>) -> tensor<2x3xf8E4M3FN>
    %multiply.x.0 = stablehlo.multiply %convert.x.0, %convert.x.2 : tensor<2x3xf8E4M3FN>
    return %multiply.x.0 : tensor<2x3xf8E4M3FN>
  }
}
