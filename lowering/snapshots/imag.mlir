module attributes {ferrule.version = 1} {
  func.func @main(
    %val: tensor<2xcomplex<f32>> {ferrule.name = "val"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"}
  ) {
    %imag.val.0 = stablehlo.imag %val : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
    return %imag.val.0 : tensor<2xf32>
  }
}
