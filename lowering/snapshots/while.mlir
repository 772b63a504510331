module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.x.0 = stablehlo.reduce(%x init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    %constant.9.0.f32 = stablehlo.constant dense<9.0> : tensor<f32>
    %compare.x.0 = stablehlo.compare LT, %reduce.x.0, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %while.x.0, %while.x.1 = stablehlo.while(%carry.x.0 = %compare.x.0, %carry.x.1 = %x) : tensor<i1>, tensor<2x3xf32>
    cond {
      stablehlo.return %carry.x.0 : tensor<i1>
    } do {
      %exponential.x.0 = stablehlo.exponential %carry.x.1 : tensor<2x3xf32>
      %reduce.x.1 = stablehlo.reduce(%exponential.x.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
      %compare.x.1 = stablehlo.compare LT, %reduce.x.1, %constant.9.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %compare.x.1, %exponential.x.0 : tensor<i1>, tensor<2x3xf32>
    }
    return %while.x.1 : tensor<2x3xf32>
  }
}
