module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %k: tensor<i64> {ferrule.name = "k"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"}
  ) {
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %compare.k.0 = stablehlo.compare LT, %k, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
    %add_3.k.0 = stablehlo.add %k, %constant.3.i64 : tensor<i64>
    %maximum_0.k.0 = stablehlo.maximum %add_3.k.0, %constant.0.i64 : tensor<i64>
    %select.k.0 = stablehlo.select %compare.k.0, %maximum_0.k.0, %k : tensor<i1>, tensor<i64>
    %minimum_3.k.0 = stablehlo.minimum %select.k.0, %constant.3.i64 : tensor<i64>
    %subtract_3.k.0 = stablehlo.subtract %constant.3.i64, %minimum_3.k.0 : tensor<i64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %case.k.0 = "stablehlo.case"(%constant.0.i32) ({
      %convert.k.0 = stablehlo.convert %subtract_3.k.0 {ferrule.size = {name = "#0", min = 0, max = 3}} : tensor<i64>
      %reshape.k.0 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %reshape.k.1 = stablehlo.reshape %minimum_3.k.0 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.k.0 = stablehlo.concatenate %reshape.k.0, %reshape.k.1, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %reshape.shape_2.0 = stablehlo.reshape %constant.2.i64 : (tensor<i64>) -> tensor<1xi64>
      %reshape.shape__0.0 = stablehlo.reshape %convert.k.0 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.shape_2__0.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape__0.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
      %add.k.0 = stablehlo.add %concatenate.k.0, %concatenate.shape_2__0.0 : tensor<2xi64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %reshape.shape_1.0 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.shape_1_1.0 = stablehlo.concatenate %reshape.shape_1.0, %reshape.shape_1.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
      %real_dynamic_slice.k.0 = stablehlo.real_dynamic_slice %x, %concatenate.k.0, %add.k.0, %concatenate.shape_1_1.0 : (tensor<2x3xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<2x?xf32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %reduce.k.0 = stablehlo.reduce(%real_dynamic_slice.k.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x?xf32>, tensor<f32>) -> tensor<2xf32>
      stablehlo.return %reduce.k.0 : tensor<2xf32>
    }) : (tensor<i32>) -> (tensor<2xf32>)
    return %case.k.0 : tensor<2xf32>
  }
}
