module attributes {ferrule.version = 1} {
  func.func @main(
    %x1: tensor<4xi32> {ferrule.name = "x1"},
    %x2: tensor<4xi32> {ferrule.name = "x2"}
  ) -> (
    tensor<4xi32> {ferrule.name = "result"}
  ) {
    %or.x2.0 = stablehlo.or %x1, %x2 : tensor<4xi32>
    return %or.x2.0 : tensor<4xi32>
  }
}
