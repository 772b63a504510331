module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 2"}
]} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %i: tensor<4xi32> {ferrule.name = "i"}
  ) -> (
    tensor<4x3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %convert.i.0 = stablehlo.convert %i : (tensor<4xi32>) -> tensor<4xi64>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.i.0 = stablehlo.compare LT, %convert.i.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.2.4xi64 = stablehlo.constant dense<2> : tensor<4xi64>
    %add_2.i.0 = stablehlo.add %convert.i.0, %constant.2.4xi64 : tensor<4xi64>
    %select.i.0 = stablehlo.select %compare.i.0, %add_2.i.0, %convert.i.0 : tensor<4xi1>, tensor<4xi64>
    %compare.i.1 = stablehlo.compare GE, %select.i.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %compare.i.2 = stablehlo.compare LT, %select.i.0, %constant.2.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %and.i.0 = stablehlo.and %compare.i.1, %compare.i.2 : tensor<4xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.i.0 = stablehlo.reduce(%and.i.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<4xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.i.1 = stablehlo.select %reduce.i.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %gather.i.0 = "stablehlo.gather"(%x, %select.i.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<2x3xf32>, tensor<4xi64>) -> tensor<4x3xf32>
    return %gather.i.0, %select.i.1 : tensor<4x3xf32>, tensor<i32>
  }
}
