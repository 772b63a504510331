module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x2xf32> {ferrule.name = "result"}
  ) {
    %fft.x.0 = stablehlo.fft %x, type = RFFT, length = [3] : (tensor<2x3xf32>) -> tensor<2x2xcomplex<f32>>
    %fft.x.1 = stablehlo.fft %fft.x.0, type = FFT, length = [2] : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
    %fft.x.2 = stablehlo.fft %fft.x.1, type = IRFFT, length = [2] : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xf32>
    return %fft.x.2 : tensor<2x2xf32>
  }
}
