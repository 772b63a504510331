module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<4xi32> {ferrule.name = "x"}
  ) -> (
    tensor<4xi32> {ferrule.name = "result"}
  ) {
    %not.x.0 = stablehlo.not %x : tensor<4xi32>
    return %not.x.0 : tensor<4xi32>
  }
}
