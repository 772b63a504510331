module attributes {ferrule.version = 1} {
  func.func @main(
    %x1: tensor<4xi32> {ferrule.name = "x1"},
    %x2: tensor<4xi32> {ferrule.name = "x2"}
  ) -> (
    tensor<4xi32> {ferrule.name = "result"}
  ) {
    %and.x2.0 = stablehlo.and %x1, %x2 : tensor<4xi32>
    return %and.x2.0 : tensor<4xi32>
  }
}
