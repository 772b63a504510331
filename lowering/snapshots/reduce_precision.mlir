module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "ArgumentError", message = "quantile: q must be 0 to 1"}
]} {
  func.func private @reduce_precision_f94f0e43(%arg0: tensor<1xf64>) -> tensor<1xf64> {
    %convert.arg0.0 = stablehlo.convert %arg0 : (tensor<1xf64>) -> tensor<1xf32>
    %convert.arg0.1 = stablehlo.convert %convert.arg0.0 : (tensor<1xf32>) -> tensor<1xf64>
    return %convert.arg0.1 : tensor<1xf64>
  }
  func.func @main(
    %v: tensor<3xf32> {ferrule.name = "v"}
  ) -> (
    tensor<f32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %slice.v.0 = stablehlo.slice %v [0:1] : (tensor<3xf32>) -> tensor<1xf32>
    %reshape.v.0 = stablehlo.reshape %slice.v.0 : (tensor<1xf32>) -> tensor<f32>
    %convert.v.0 = stablehlo.convert %reshape.v.0 : (tensor<f32>) -> tensor<f64>
    %reshape.v.1 = stablehlo.reshape %convert.v.0 : (tensor<f64>) -> tensor<1xf64>
    %constant.1.0.1xf64 = stablehlo.constant dense<1.0> : tensor<1xf64>
    %divide_1.v.0 = stablehlo.divide %reshape.v.1, %constant.1.0.1xf64 : tensor<1xf64>
    %reduce_precision.v.0 = stablehlo.composite "ferrule.reduce_precision" %divide_1.v.0 {composite_attributes = {dtype = {dtype = "float32"}}, decomposition = @reduce_precision_f94f0e43} : (tensor<1xf64>) -> tensor<1xf64>
    %constant.0.0.1xf64 = stablehlo.constant dense<0.0> : tensor<1xf64>
    %compare.v.0 = stablehlo.compare GE, %reduce_precision.v.0, %constant.0.0.1xf64 : (tensor<1xf64>, tensor<1xf64>) -> tensor<1xi1>
    %compare.v.1 = stablehlo.compare LE, %reduce_precision.v.0, %constant.1.0.1xf64 : (tensor<1xf64>, tensor<1xf64>) -> tensor<1xi1>
    %and.v.0 = stablehlo.and %compare.v.0, %compare.v.1 : tensor<1xi1>
    %reshape.v.2 = stablehlo.reshape %and.v.0 : (tensor<1xi1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.v.0 = stablehlo.select %reshape.v.2, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %sort.v.0 = "stablehlo.sort"(%v) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%left.v.0: tensor<f32>, %right.v.0: tensor<f32>):
      %compare.v.2 = stablehlo.compare LT, %left.v.0, %right.v.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.v.3 = stablehlo.compare NE, %right.v.0, %right.v.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.v.4 = stablehlo.compare NE, %left.v.0, %left.v.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.v.5 = stablehlo.compare GT, %compare.v.3, %compare.v.4 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %or.v.0 = stablehlo.or %compare.v.2, %compare.v.5 : tensor<i1>
      stablehlo.return %or.v.0 : tensor<i1>
    }) : (tensor<3xf32>) -> (tensor<3xf32>)
    %constant.2.0.1xf64 = stablehlo.constant dense<2.0> : tensor<1xf64>
    %reduce_precision.0 = stablehlo.composite "ferrule.reduce_precision" %constant.2.0.1xf64 {composite_attributes = {dtype = {dtype = "float32"}}, decomposition = @reduce_precision_f94f0e43} : (tensor<1xf64>) -> tensor<1xf64>
    %multiply.v.0 = stablehlo.multiply %reduce_precision.0, %reduce_precision.v.0 : tensor<1xf64>
    %reduce_precision.v.1 = stablehlo.composite "ferrule.reduce_precision" %multiply.v.0 {composite_attributes = {dtype = {dtype = "float32"}}, decomposition = @reduce_precision_f94f0e43} : (tensor<1xf64>) -> tensor<1xf64>
    %floor.v.0 = stablehlo.floor %reduce_precision.v.1 : tensor<1xf64>
    %floor.v.1 = stablehlo.floor %floor.v.0 : tensor<1xf64>
    %convert.v.1 = stablehlo.convert %floor.v.1 : (tensor<1xf64>) -> tensor<1xi64>
    %constant.2.1xi64 = stablehlo.constant dense<2> : tensor<1xi64>
    %minimum_2.v.0 = stablehlo.minimum %convert.v.1, %constant.2.1xi64 : tensor<1xi64>
    %constant.0.1xi64 = stablehlo.constant dense<0> : tensor<1xi64>
    %maximum_0.v.0 = stablehlo.maximum %minimum_2.v.0, %constant.0.1xi64 : tensor<1xi64>
    %compare.v.6 = stablehlo.compare LT, %maximum_0.v.0, %constant.0.1xi64 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %constant.3.1xi64 = stablehlo.constant dense<3> : tensor<1xi64>
    %add_3.v.0 = stablehlo.add %maximum_0.v.0, %constant.3.1xi64 : tensor<1xi64>
    %select.v.1 = stablehlo.select %compare.v.6, %add_3.v.0, %maximum_0.v.0 : tensor<1xi1>, tensor<1xi64>
    %maximum_0.v.1 = stablehlo.maximum %select.v.1, %constant.0.1xi64 : tensor<1xi64>
    %minimum_2.v.1 = stablehlo.minimum %maximum_0.v.1, %constant.2.1xi64 : tensor<1xi64>
    %gather.v.0 = "stablehlo.gather"(%sort.v.0, %minimum_2.v.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<1xi64>) -> tensor<1xf32>
    %slice.v.1 = stablehlo.slice %sort.v.0 [2:3] : (tensor<3xf32>) -> tensor<1xf32>
    %compare.v.7 = stablehlo.compare NE, %slice.v.1, %slice.v.1 : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    %constant.0x7FC00000.1xf32 = stablehlo.constant dense<0x7FC00000> : tensor<1xf32>
    %select.v.2 = stablehlo.select %compare.v.7, %constant.0x7FC00000.1xf32, %gather.v.0 : tensor<1xi1>, tensor<1xf32>
    %reshape.v.3 = stablehlo.reshape %select.v.2 : (tensor<1xf32>) -> tensor<f32>
    return %reshape.v.3, %select.v.0 : tensor<f32>, tensor<i32>
  }
}
