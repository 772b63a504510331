module attributes {ferrule.version = 1} {
  func.func @main(
    %x1: tensor<4xi32> {ferrule.name = "x1"},
    %x2: tensor<4xi32> {ferrule.name = "x2"}
  ) -> (
    tensor<4xi32> {ferrule.name = "result"}
  ) {
    %shift_left.x2.0 = stablehlo.shift_left %x1, %x2 : tensor<4xi32>
    return %shift_left.x2.0 : tensor<4xi32>
  }
}
