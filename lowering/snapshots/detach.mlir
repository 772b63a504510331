module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<f32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    return %x : tensor<f32>
  }
}
