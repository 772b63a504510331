module {
  func.func @main(
    %x: tensor<f32> {ferrule.name = "x"}
  ) -> (
    tensor<f32> {ferrule.name = "result.0"},
    tensor<f32> {ferrule.name = "result.1"}
  ) {
    %exponential.x.0 = stablehlo.exponential %x : tensor<f32>
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %optimization_barrier.x.0, %optimization_barrier.x.1 = stablehlo.optimization_barrier %x, %constant.1.0.f32 : tensor<f32>, tensor<f32>
    %exponential.x.1 = stablehlo.exponential %optimization_barrier.x.0 : tensor<f32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %compare.x.0 = stablehlo.compare EQ, %optimization_barrier.x.1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %compare.x.1 = stablehlo.compare EQ, %exponential.x.1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %or.x.0 = stablehlo.or %compare.x.0, %compare.x.1 : tensor<i1>
    %multiply.x.0 = stablehlo.multiply %optimization_barrier.x.1, %exponential.x.1 : tensor<f32>
    %select.x.0 = stablehlo.select %or.x.0, %constant.0.0.f32, %multiply.x.0 : tensor<i1>, tensor<f32>
    return %exponential.x.0, %select.x.0 : tensor<f32>, tensor<f32>
  }
}
