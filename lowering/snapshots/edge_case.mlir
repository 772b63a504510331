module attributes {ferrule.version = 1} {
  func.func private @edge_case_584eadc5(%arg0: tensor<2xi1>) -> tensor<2xi1> {
    return %arg0 : tensor<2xi1>
  }
  func.func @main(
    %x: tensor<2xf32> {ferrule.name = "x"},
    %xp: tensor<2xf32> {ferrule.name = "xp"},
    %fp: tensor<2xf32> {ferrule.name = "fp"}
  ) -> (
    tensor<2xf64> {ferrule.name = "result"}
  ) {
    %convert.x.0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf64>
    %convert.xp.0 = stablehlo.convert %xp : (tensor<2xf32>) -> tensor<2xf64>
    %convert.fp.0 = stablehlo.convert %fp : (tensor<2xf32>) -> tensor<2xf64>
    %broadcast_in_dim.x.0 = stablehlo.broadcast_in_dim %convert.x.0, dims = [0] : (tensor<2xf64>) -> tensor<2x2xf64>
    %broadcast_in_dim.xp.0 = stablehlo.broadcast_in_dim %convert.xp.0, dims = [1] : (tensor<2xf64>) -> tensor<2x2xf64>
    %compare.xp.0 = stablehlo.compare LT, %broadcast_in_dim.x.0, %broadcast_in_dim.xp.0 : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<2x2xi1>
    %compare.xp.1 = stablehlo.compare NE, %convert.xp.0, %convert.xp.0 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %broadcast_in_dim.xp.1 = stablehlo.broadcast_in_dim %compare.xp.1, dims = [1] : (tensor<2xi1>) -> tensor<2x2xi1>
    %compare.x.0 = stablehlo.compare NE, %convert.x.0, %convert.x.0 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %broadcast_in_dim.x.1 = stablehlo.broadcast_in_dim %compare.x.0, dims = [0] : (tensor<2xi1>) -> tensor<2x2xi1>
    %compare.x.1 = stablehlo.compare GT, %broadcast_in_dim.xp.1, %broadcast_in_dim.x.1 : (tensor<2x2xi1>, tensor<2x2xi1>) -> tensor<2x2xi1>
    %or.x.0 = stablehlo.or %compare.xp.0, %compare.x.1 : tensor<2x2xi1>
    %not.x.0 = stablehlo.not %or.x.0 : tensor<2x2xi1>
    %convert.x.1 = stablehlo.convert %not.x.0 : (tensor<2x2xi1>) -> tensor<2x2xi64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %reduce.x.0 = stablehlo.reduce(%convert.x.1 init: %constant.0.i64) applies stablehlo.add across dimensions = [1] : (tensor<2x2xi64>, tensor<i64>) -> tensor<2xi64>
    %constant.1.2xi64 = stablehlo.constant dense<1> : tensor<2xi64>
    %maximum_1.x.0 = stablehlo.maximum %reduce.x.0, %constant.1.2xi64 : tensor<2xi64>
    %minimum_1.x.0 = stablehlo.minimum %maximum_1.x.0, %constant.1.2xi64 : tensor<2xi64>
    %slice.xp.0 = stablehlo.slice %convert.xp.0 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
    %reshape.xp.0 = stablehlo.reshape %slice.xp.0 : (tensor<1xf64>) -> tensor<f64>
    %broadcast_in_dim.xp.2 = stablehlo.broadcast_in_dim %reshape.xp.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %compare.xp.2 = stablehlo.compare EQ, %convert.x.0, %broadcast_in_dim.xp.2 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %edge_case.xp.0 = stablehlo.composite "ferrule.edge_case" %compare.xp.2 {composite_attributes = {case = "last_knot"}, decomposition = @edge_case_584eadc5} : (tensor<2xi1>) -> tensor<2xi1>
    %subtract_1.x.0 = stablehlo.subtract %minimum_1.x.0, %constant.1.2xi64 : tensor<2xi64>
    %select.xp.0 = stablehlo.select %edge_case.xp.0, %minimum_1.x.0, %subtract_1.x.0 : tensor<2xi1>, tensor<2xi64>
    %select.xp.1 = stablehlo.select %edge_case.xp.0, %subtract_1.x.0, %minimum_1.x.0 : tensor<2xi1>, tensor<2xi64>
    %constant.0.2xi64 = stablehlo.constant dense<0> : tensor<2xi64>
    %compare.xp.3 = stablehlo.compare LT, %select.xp.0, %constant.0.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %constant.2.2xi64 = stablehlo.constant dense<2> : tensor<2xi64>
    %add_2.xp.0 = stablehlo.add %select.xp.0, %constant.2.2xi64 : tensor<2xi64>
    %select.xp.2 = stablehlo.select %compare.xp.3, %add_2.xp.0, %select.xp.0 : tensor<2xi1>, tensor<2xi64>
    %maximum_0.xp.0 = stablehlo.maximum %select.xp.2, %constant.0.2xi64 : tensor<2xi64>
    %minimum_1.xp.0 = stablehlo.minimum %maximum_0.xp.0, %constant.1.2xi64 : tensor<2xi64>
    %gather.xp.0 = "stablehlo.gather"(%convert.xp.0, %minimum_1.xp.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<2xf64>, tensor<2xi64>) -> tensor<2xf64>
    %compare.xp.4 = stablehlo.compare LT, %select.xp.1, %constant.0.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %add_2.xp.1 = stablehlo.add %select.xp.1, %constant.2.2xi64 : tensor<2xi64>
    %select.xp.3 = stablehlo.select %compare.xp.4, %add_2.xp.1, %select.xp.1 : tensor<2xi1>, tensor<2xi64>
    %maximum_0.xp.1 = stablehlo.maximum %select.xp.3, %constant.0.2xi64 : tensor<2xi64>
    %minimum_1.xp.1 = stablehlo.minimum %maximum_0.xp.1, %constant.1.2xi64 : tensor<2xi64>
    %gather.xp.1 = "stablehlo.gather"(%convert.xp.0, %minimum_1.xp.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<2xf64>, tensor<2xi64>) -> tensor<2xf64>
    %gather.fp.0 = "stablehlo.gather"(%convert.fp.0, %minimum_1.xp.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<2xf64>, tensor<2xi64>) -> tensor<2xf64>
    %gather.fp.1 = "stablehlo.gather"(%convert.fp.0, %minimum_1.xp.1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<2xf64>, tensor<2xi64>) -> tensor<2xf64>
    %subtract.fp.0 = stablehlo.subtract %gather.fp.1, %gather.fp.0 : tensor<2xf64>
    %subtract.xp.0 = stablehlo.subtract %gather.xp.1, %gather.xp.0 : tensor<2xf64>
    %divide.fp.0 = stablehlo.divide %subtract.fp.0, %subtract.xp.0 : tensor<2xf64>
    %subtract.x.0 = stablehlo.subtract %convert.x.0, %gather.xp.0 : tensor<2xf64>
    %multiply.x.0 = stablehlo.multiply %divide.fp.0, %subtract.x.0 : tensor<2xf64>
    %add.x.0 = stablehlo.add %multiply.x.0, %gather.fp.0 : tensor<2xf64>
    %compare.xp.5 = stablehlo.compare EQ, %convert.x.0, %gather.xp.0 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %compare.xp.6 = stablehlo.compare EQ, %convert.x.0, %gather.xp.1 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %subtract.xp.1 = stablehlo.subtract %convert.x.0, %gather.xp.1 : tensor<2xf64>
    %multiply.fp.0 = stablehlo.multiply %divide.fp.0, %subtract.xp.1 : tensor<2xf64>
    %add.fp.0 = stablehlo.add %multiply.fp.0, %gather.fp.1 : tensor<2xf64>
    %select.fp.0 = stablehlo.select %compare.xp.6, %gather.fp.1, %add.fp.0 : tensor<2xi1>, tensor<2xf64>
    %select.fp.1 = stablehlo.select %compare.xp.5, %gather.fp.0, %select.fp.0 : tensor<2xi1>, tensor<2xf64>
    %compare.fp.0 = stablehlo.compare EQ, %gather.fp.0, %gather.fp.1 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %not.x.1 = stablehlo.not %compare.x.0 : tensor<2xi1>
    %and.fp.0 = stablehlo.and %compare.fp.0, %not.x.1 : tensor<2xi1>
    %constant.0x7FF8000000000000.2xf64 = stablehlo.constant dense<0x7FF8000000000000> : tensor<2xf64>
    %select.fp.2 = stablehlo.select %and.fp.0, %gather.fp.0, %constant.0x7FF8000000000000.2xf64 : tensor<2xi1>, tensor<2xf64>
    %compare.x.2 = stablehlo.compare NE, %add.x.0, %add.x.0 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %select.x.0 = stablehlo.select %compare.x.2, %select.fp.1, %add.x.0 : tensor<2xi1>, tensor<2xf64>
    %compare.x.3 = stablehlo.compare NE, %select.x.0, %select.x.0 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %select.x.1 = stablehlo.select %compare.x.3, %select.fp.2, %select.x.0 : tensor<2xi1>, tensor<2xf64>
    %slice.xp.1 = stablehlo.slice %convert.xp.0 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
    %reshape.xp.1 = stablehlo.reshape %slice.xp.1 : (tensor<1xf64>) -> tensor<f64>
    %broadcast_in_dim.xp.3 = stablehlo.broadcast_in_dim %reshape.xp.1, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %compare.xp.7 = stablehlo.compare LT, %convert.x.0, %broadcast_in_dim.xp.3 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %slice.fp.0 = stablehlo.slice %convert.fp.0 [0:1] : (tensor<2xf64>) -> tensor<1xf64>
    %reshape.fp.0 = stablehlo.reshape %slice.fp.0 : (tensor<1xf64>) -> tensor<f64>
    %broadcast_in_dim.fp.0 = stablehlo.broadcast_in_dim %reshape.fp.0, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %select.fp.3 = stablehlo.select %compare.xp.7, %broadcast_in_dim.fp.0, %select.x.1 : tensor<2xi1>, tensor<2xf64>
    %compare.xp.8 = stablehlo.compare GT, %convert.x.0, %broadcast_in_dim.xp.2 : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xi1>
    %slice.fp.1 = stablehlo.slice %convert.fp.0 [1:2] : (tensor<2xf64>) -> tensor<1xf64>
    %reshape.fp.1 = stablehlo.reshape %slice.fp.1 : (tensor<1xf64>) -> tensor<f64>
    %broadcast_in_dim.fp.1 = stablehlo.broadcast_in_dim %reshape.fp.1, dims = [] : (tensor<f64>) -> tensor<2xf64>
    %select.fp.4 = stablehlo.select %compare.xp.8, %broadcast_in_dim.fp.1, %select.fp.3 : tensor<2xi1>, tensor<2xf64>
    return %select.fp.4 : tensor<2xf64>
  }
}
