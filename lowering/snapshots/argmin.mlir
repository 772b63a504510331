module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2xi64> {ferrule.name = "result"}
  ) {
    %iota.x.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %iota.x.0, dims = [1] : (tensor<3xi64>) -> tensor<2x3xi64>
    %constant.0x7F800000.f32 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %constant.9223372036854775807.i64 = stablehlo.constant dense<9223372036854775807> : tensor<i64>
    %min.x.0, %argmin.x.0 = stablehlo.reduce(%x init: %constant.0x7F800000.f32), (%broadcast_in_dim.x.0 init: %constant.9223372036854775807.i64) across dimensions = [1] : (tensor<2x3xf32>, tensor<2x3xi64>, tensor<f32>, tensor<i64>) -> (tensor<2xf32>, tensor<2xi64>)
     reducer(%element.x.0: tensor<f32>, %element.x.1: tensor<f32>) (%element.x.2: tensor<i64>, %element.x.3: tensor<i64>) {
      %compare.x.0 = stablehlo.compare NE, %element.x.0, %element.x.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.x.1 = stablehlo.compare NE, %element.x.1, %element.x.1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.x.2 = stablehlo.compare LT, %element.x.0, %element.x.1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.x.3 = stablehlo.compare GT, %compare.x.0, %compare.x.1 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %or.x.0 = stablehlo.or %compare.x.2, %compare.x.3 : tensor<i1>
      %compare.x.4 = stablehlo.compare EQ, %element.x.0, %element.x.1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %and.x.0 = stablehlo.and %compare.x.0, %compare.x.1 : tensor<i1>
      %or.x.1 = stablehlo.or %compare.x.4, %and.x.0 : tensor<i1>
      %compare.x.5 = stablehlo.compare LT, %element.x.2, %element.x.3 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %and.x.1 = stablehlo.and %or.x.1, %compare.x.5 : tensor<i1>
      %or.x.2 = stablehlo.or %or.x.0, %and.x.1 : tensor<i1>
      %select.x.0 = stablehlo.select %or.x.2, %element.x.0, %element.x.1 : tensor<i1>, tensor<f32>
      %select.x.1 = stablehlo.select %or.x.2, %element.x.2, %element.x.3 : tensor<i1>, tensor<i64>
      stablehlo.return %select.x.0, %select.x.1 : tensor<f32>, tensor<i64>
    }
    return %argmin.x.0 : tensor<2xi64>
  }
}
