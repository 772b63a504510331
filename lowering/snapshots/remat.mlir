module attributes {ferrule.version = 1} {
  func.func private @scale_73c04439(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32> {
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %compare.arg0.0 = stablehlo.compare EQ, %arg0, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %compare.arg1.0 = stablehlo.compare EQ, %arg1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %or.arg1.0 = stablehlo.or %compare.arg0.0, %compare.arg1.0 : tensor<i1>
    %multiply.arg1.0 = stablehlo.multiply %arg0, %arg1 : tensor<f32>
    %select.arg1.0 = stablehlo.select %or.arg1.0, %constant.0.0.f32, %multiply.arg1.0 : tensor<i1>, tensor<f32>
    return %select.arg1.0 : tensor<f32>
  }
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
    %scale.x.0 = stablehlo.composite "ferrule.scale" %optimization_barrier.x.1, %exponential.x.1 {decomposition = @scale_73c04439} : (tensor<f32>, tensor<f32>) -> tensor<f32>
    return %exponential.x.0, %scale.x.0 : tensor<f32>, tensor<f32>
  }
}
