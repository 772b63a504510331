module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.x.0 = stablehlo.reduce(%x init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    return %reduce.x.0 : tensor<2xf32>
  }
}
