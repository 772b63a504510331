module {
  func.func @main(
    %x: tensor<f32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    return %x : tensor<f32>
  }
}
