module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<f32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result"}
  ) {
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %multiply_1.x.0 = stablehlo.multiply %constant.1.0.f32, %x : tensor<f32>
    return %multiply_1.x.0 : tensor<f32>
  }
}
