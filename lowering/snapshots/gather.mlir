module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %i: tensor<4xi32> {ferrule.name = "i"}
  ) -> (
    tensor<4x3xf32> {ferrule.name = "result"}
  ) {
    %convert.i.0 = stablehlo.convert %i : (tensor<4xi32>) -> tensor<4xi64>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.i.0 = stablehlo.compare LT, %convert.i.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.2.4xi64 = stablehlo.constant dense<2> : tensor<4xi64>
    %add_2.i.0 = stablehlo.add %convert.i.0, %constant.2.4xi64 : tensor<4xi64>
    %select.i.0 = stablehlo.select %compare.i.0, %add_2.i.0, %convert.i.0 : tensor<4xi1>, tensor<4xi64>
    %maximum_0.i.0 = stablehlo.maximum %select.i.0, %constant.0.4xi64 : tensor<4xi64>
    %constant.1.4xi64 = stablehlo.constant dense<1> : tensor<4xi64>
    %minimum_1.i.0 = stablehlo.minimum %maximum_0.i.0, %constant.1.4xi64 : tensor<4xi64>
    %gather.i.0 = "stablehlo.gather"(%x, %minimum_1.i.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<2x3xf32>, tensor<4xi64>) -> tensor<4x3xf32>
    return %gather.i.0 : tensor<4x3xf32>
  }
}
