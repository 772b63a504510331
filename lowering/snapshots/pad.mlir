module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %g: tensor<2x2xf32> {ferrule.name = "g"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result.0"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %pad.g.0 = stablehlo.pad %g, %constant.0.0.f32, low = [0, 0], high = [0, 0], interior = [0, 1] : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x3xf32>
    return %pad.g.0 : tensor<2x3xf32>
  }
}
