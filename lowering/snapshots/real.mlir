module attributes {ferrule.version = 1} {
  func.func @main(
    %val: tensor<2xcomplex<f32>> {ferrule.name = "val"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"}
  ) {
    %real.val.0 = stablehlo.real %val : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
    return %real.val.0 : tensor<2xf32>
  }
}
