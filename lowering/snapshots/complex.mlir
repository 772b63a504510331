module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xcomplex<f32>> {ferrule.name = "result"}
  ) {
    %convert.x.0 = stablehlo.convert %x : (tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
    %constant.0.0_1.0.2x3xcomplexf32 = stablehlo.constant dense<(0.0,1.0)> : tensor<2x3xcomplex<f32>>
    %multiply.x.0 = stablehlo.multiply %convert.x.0, %constant.0.0_1.0.2x3xcomplexf32 : tensor<2x3xcomplex<f32>>
    %exponential.x.0 = stablehlo.exponential %multiply.x.0 : tensor<2x3xcomplex<f32>>
    %real.x.0 = stablehlo.real %exponential.x.0 : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %imag.x.0 = stablehlo.imag %exponential.x.0 : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
    %negate.x.0 = stablehlo.negate %imag.x.0 : tensor<2x3xf32>
    %complex.x.0 = stablehlo.complex %real.x.0, %negate.x.0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
    return %complex.x.0 : tensor<2x3xcomplex<f32>>
  }
}
