module attributes {ferrule.version = 1} {
  func.func private @qr_f829355b(%arg0: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xi1>) {
    %transpose.arg0.0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %convert.0 = stablehlo.convert %iota.0 : (tensor<3xi64>) -> tensor<3xi32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %while.arg0.0, %while.arg0.1, %while.arg0.2, %while.arg0.3, %while.arg0.4, %while.arg0.5 = stablehlo.while(%carry.arg0.0 = %constant.0.i64, %carry.arg0.1 = %constant.0.i32, %carry.arg0.2 = %transpose.arg0.0, %carry.arg0.3 = %constant.0.0.3x3xf32, %carry.arg0.4 = %constant.0.0.3x3xf32, %carry.arg0.5 = %constant.0.0.3xf32) : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>
    cond {
      %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
      %compare.arg0.0 = stablehlo.compare LT, %carry.arg0.0, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      stablehlo.return %compare.arg0.0 : tensor<i1>
    } do {
      %convert.arg0.0 = stablehlo.convert %carry.arg0.1 : (tensor<i32>) -> tensor<i64>
      %gather.arg0.0 = "stablehlo.gather"(%carry.arg0.2, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 3>}> : (tensor<3x3xf32>, tensor<i64>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %carry.arg0.1, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %compare.arg0.1 = stablehlo.compare GE, %convert.0, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %select.arg0.0 = stablehlo.select %compare.arg0.1, %gather.arg0.0, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %abs.arg0.0 = stablehlo.abs %select.arg0.0 : tensor<3xf32>
      %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %reduce.arg0.0 = stablehlo.reduce(%abs.arg0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %bitcast_convert.arg0.0 = stablehlo.bitcast_convert %reduce.arg0.0 : (tensor<f32>) -> tensor<i32>
      %constant.2139095040.i32 = stablehlo.constant dense<2139095040> : tensor<i32>
      %and_2139095040.arg0.0 = stablehlo.and %bitcast_convert.arg0.0, %constant.2139095040.i32 : tensor<i32>
      %compare.arg0.2 = stablehlo.compare EQ, %and_2139095040.arg0.0, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.1 = stablehlo.bitcast_convert %and_2139095040.arg0.0 : (tensor<i32>) -> tensor<f32>
      %constant.8.507059e37.f32 = stablehlo.constant dense<8.507059e+37> : tensor<f32>
      %minimum_8_507059e37.arg0.0 = stablehlo.minimum %bitcast_convert.arg0.1, %constant.8.507059e37.f32 : tensor<f32>
      %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
      %select.arg0.1 = stablehlo.select %compare.arg0.2, %constant.1.0.f32, %minimum_8_507059e37.arg0.0 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.1 = stablehlo.broadcast_in_dim %select.arg0.1, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.0 = stablehlo.divide %select.arg0.0, %broadcast_in_dim.arg0.1 : tensor<3xf32>
      %gather.arg0.1 = "stablehlo.gather"(%divide.arg0.0, %convert.arg0.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<i64>) -> tensor<f32>
      %compare.arg0.3 = stablehlo.compare GT, %convert.0, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %multiply.arg0.0 = stablehlo.multiply %divide.arg0.0, %divide.arg0.0 : tensor<3xf32>
      %select.arg0.2 = stablehlo.select %compare.arg0.3, %multiply.arg0.0, %constant.0.0.3xf32 : tensor<3xi1>, tensor<3xf32>
      %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
      %reduce.arg0.1 = stablehlo.reduce(%select.arg0.2 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
      %compare.arg0.4 = stablehlo.compare EQ, %reduce.arg0.1, %constant.0.0.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %multiply.arg0.1 = stablehlo.multiply %gather.arg0.1, %gather.arg0.1 : tensor<f32>
      %add.arg0.0 = stablehlo.add %reduce.arg0.1, %multiply.arg0.1 : tensor<f32>
      %sqrt.arg0.0 = stablehlo.sqrt %add.arg0.0 : tensor<f32>
      %bitcast_convert.arg0.2 = stablehlo.bitcast_convert %sqrt.arg0.0 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.5 = stablehlo.compare LT, %bitcast_convert.arg0.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %bitcast_convert.arg0.3 = stablehlo.bitcast_convert %gather.arg0.1 : (tensor<f32>) -> tensor<i32>
      %compare.arg0.6 = stablehlo.compare LT, %bitcast_convert.arg0.3, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %compare.arg0.7 = stablehlo.compare EQ, %compare.arg0.5, %compare.arg0.6 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %negate.arg0.0 = stablehlo.negate %sqrt.arg0.0 : tensor<f32>
      %select.arg0.3 = stablehlo.select %compare.arg0.7, %sqrt.arg0.0, %negate.arg0.0 : tensor<i1>, tensor<f32>
      %negate.arg0.1 = stablehlo.negate %select.arg0.3 : tensor<f32>
      %select.arg0.4 = stablehlo.select %compare.arg0.4, %gather.arg0.1, %negate.arg0.1 : tensor<i1>, tensor<f32>
      %subtract.arg0.0 = stablehlo.subtract %gather.arg0.1, %select.arg0.4 : tensor<f32>
      %select.arg0.5 = stablehlo.select %compare.arg0.4, %constant.1.0.f32, %subtract.arg0.0 : tensor<i1>, tensor<f32>
      %broadcast_in_dim.arg0.2 = stablehlo.broadcast_in_dim %select.arg0.5, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %divide.arg0.1 = stablehlo.divide %divide.arg0.0, %broadcast_in_dim.arg0.2 : tensor<3xf32>
      %compare.arg0.8 = stablehlo.compare EQ, %convert.0, %broadcast_in_dim.arg0.0 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      %convert.arg0.1 = stablehlo.convert %compare.arg0.8 : (tensor<3xi1>) -> tensor<3xf32>
      %select.arg0.6 = stablehlo.select %compare.arg0.3, %divide.arg0.1, %convert.arg0.1 : tensor<3xi1>, tensor<3xf32>
      %subtract.arg0.1 = stablehlo.subtract %select.arg0.4, %gather.arg0.1 : tensor<f32>
      %divide.arg0.2 = stablehlo.divide %subtract.arg0.1, %select.arg0.4 : tensor<f32>
      %select.arg0.7 = stablehlo.select %compare.arg0.4, %constant.0.0.f32, %divide.arg0.2 : tensor<i1>, tensor<f32>
      %multiply.arg0.2 = stablehlo.multiply %select.arg0.4, %select.arg0.1 : tensor<f32>
      %broadcast_in_dim.arg0.3 = stablehlo.broadcast_in_dim %select.arg0.6, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.3 = stablehlo.multiply %carry.arg0.2, %broadcast_in_dim.arg0.3 : tensor<3x3xf32>
      %reduce.arg0.2 = stablehlo.reduce(%multiply.arg0.3 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x3xf32>, tensor<f32>) -> tensor<3xf32>
      %broadcast_in_dim.arg0.4 = stablehlo.broadcast_in_dim %select.arg0.7, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %multiply.arg0.4 = stablehlo.multiply %broadcast_in_dim.arg0.4, %reduce.arg0.2 : tensor<3xf32>
      %broadcast_in_dim.arg0.5 = stablehlo.broadcast_in_dim %multiply.arg0.4, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
      %multiply.arg0.5 = stablehlo.multiply %broadcast_in_dim.arg0.5, %broadcast_in_dim.arg0.3 : tensor<3x3xf32>
      %subtract.arg0.2 = stablehlo.subtract %carry.arg0.2, %multiply.arg0.5 : tensor<3x3xf32>
      %broadcast_in_dim.arg0.6 = stablehlo.broadcast_in_dim %multiply.arg0.2, dims = [] : (tensor<f32>) -> tensor<3xf32>
      %select.arg0.8 = stablehlo.select %compare.arg0.8, %broadcast_in_dim.arg0.6, %gather.arg0.0 : tensor<3xi1>, tensor<3xf32>
      %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
      %add_1.arg0.0 = stablehlo.add %carry.arg0.1, %constant.1.i32 : tensor<i32>
      %broadcast_in_dim.arg0.7 = stablehlo.broadcast_in_dim %select.arg0.8, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.0 = stablehlo.dynamic_update_slice %carry.arg0.3, %broadcast_in_dim.arg0.7, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.8 = stablehlo.broadcast_in_dim %select.arg0.6, dims = [1] : (tensor<3xf32>) -> tensor<1x3xf32>
      %dynamic_update_slice.arg0.1 = stablehlo.dynamic_update_slice %carry.arg0.4, %broadcast_in_dim.arg0.8, %carry.arg0.0, %constant.0.i64 : (tensor<3x3xf32>, tensor<1x3xf32>, tensor<i64>, tensor<i64>) -> tensor<3x3xf32>
      %broadcast_in_dim.arg0.9 = stablehlo.broadcast_in_dim %select.arg0.7, dims = [] : (tensor<f32>) -> tensor<1xf32>
      %dynamic_update_slice.arg0.2 = stablehlo.dynamic_update_slice %carry.arg0.5, %broadcast_in_dim.arg0.9, %carry.arg0.0 : (tensor<3xf32>, tensor<1xf32>, tensor<i64>) -> tensor<3xf32>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %add_1.arg0.1 = stablehlo.add %carry.arg0.0, %constant.1.i64 : tensor<i64>
      stablehlo.return %add_1.arg0.1, %add_1.arg0.0, %subtract.arg0.2, %dynamic_update_slice.arg0.0, %dynamic_update_slice.arg0.1, %dynamic_update_slice.arg0.2 : tensor<i64>, tensor<i32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xf32>
    }
    %dot_general.arg0.0 = stablehlo.dot_general %while.arg0.4, %while.arg0.4, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %broadcast_in_dim.arg0.10 = stablehlo.broadcast_in_dim %while.arg0.5, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.6 = stablehlo.multiply %broadcast_in_dim.arg0.10, %dot_general.arg0.0 : tensor<3x3xf32>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %subtract.0 = stablehlo.subtract %broadcast_in_dim.0, %broadcast_in_dim.1 : tensor<3x3xi64>
    %constant.0.3x3xi64 = stablehlo.constant dense<0> : tensor<3x3xi64>
    %compare.0 = stablehlo.compare EQ, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %convert.1 = stablehlo.convert %compare.0 : (tensor<3x3xi1>) -> tensor<3x3xf32>
    %broadcast_in_dim.arg0.11 = stablehlo.broadcast_in_dim %while.arg0.5, dims = [1] : (tensor<3xf32>) -> tensor<3x3xf32>
    %multiply.arg0.7 = stablehlo.multiply %convert.1, %broadcast_in_dim.arg0.11 : tensor<3x3xf32>
    %subtract_0.arg0.0 = stablehlo.subtract %multiply.arg0.7, %constant.0.0.3x3xf32 : tensor<3x3xf32>
    %slice.arg0.0 = stablehlo.slice %subtract_0.arg0.0 [2:3, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.0 = stablehlo.reshape %slice.arg0.0 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.1 = stablehlo.slice %subtract_0.arg0.0 [1:2, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.1 = stablehlo.reshape %slice.arg0.1 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.2 = stablehlo.slice %multiply.arg0.6 [1:2, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.2 = stablehlo.reshape %slice.arg0.2 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.12 = stablehlo.broadcast_in_dim %reshape.arg0.2, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.8 = stablehlo.multiply %broadcast_in_dim.arg0.12, %reshape.arg0.0 : tensor<3xf32>
    %subtract.arg0.3 = stablehlo.subtract %reshape.arg0.1, %multiply.arg0.8 : tensor<3xf32>
    %slice.arg0.3 = stablehlo.slice %subtract_0.arg0.0 [0:1, 0:3] : (tensor<3x3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.3 = stablehlo.reshape %slice.arg0.3 : (tensor<1x3xf32>) -> tensor<3xf32>
    %slice.arg0.4 = stablehlo.slice %multiply.arg0.6 [0:1, 2:3] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.4 = stablehlo.reshape %slice.arg0.4 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.13 = stablehlo.broadcast_in_dim %reshape.arg0.4, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.9 = stablehlo.multiply %broadcast_in_dim.arg0.13, %reshape.arg0.0 : tensor<3xf32>
    %subtract.arg0.4 = stablehlo.subtract %reshape.arg0.3, %multiply.arg0.9 : tensor<3xf32>
    %slice.arg0.5 = stablehlo.slice %multiply.arg0.6 [0:1, 1:2] : (tensor<3x3xf32>) -> tensor<1x1xf32>
    %reshape.arg0.5 = stablehlo.reshape %slice.arg0.5 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.arg0.14 = stablehlo.broadcast_in_dim %reshape.arg0.5, dims = [] : (tensor<f32>) -> tensor<3xf32>
    %multiply.arg0.10 = stablehlo.multiply %broadcast_in_dim.arg0.14, %subtract.arg0.3 : tensor<3xf32>
    %subtract.arg0.5 = stablehlo.subtract %subtract.arg0.4, %multiply.arg0.10 : tensor<3xf32>
    %reshape.arg0.6 = stablehlo.reshape %subtract.arg0.5 : (tensor<3xf32>) -> tensor<1x3xf32>
    %reshape.arg0.7 = stablehlo.reshape %subtract.arg0.3 : (tensor<3xf32>) -> tensor<1x3xf32>
    %concatenate.arg0.0 = stablehlo.concatenate %reshape.arg0.6, %reshape.arg0.7, %slice.arg0.0, dim = 0 : (tensor<1x3xf32>, tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
    %transpose.arg0.1 = stablehlo.transpose %while.arg0.3, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
    %compare.arg0.9 = stablehlo.compare NE, %while.arg0.5, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %dot_general.arg0.1 = stablehlo.dot_general %while.arg0.4, %convert.1, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.2 = stablehlo.dot_general %concatenate.arg0.0, %dot_general.arg0.1, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %dot_general.arg0.3 = stablehlo.dot_general %while.arg0.4, %dot_general.arg0.2, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    %subtract.arg0.6 = stablehlo.subtract %convert.1, %dot_general.arg0.3 : tensor<3x3xf32>
    %compare.1 = stablehlo.compare GE, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %select.arg0.9 = stablehlo.select %compare.1, %transpose.arg0.1, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    return %select.arg0.9, %subtract.arg0.6, %compare.arg0.9 : tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xi1>
  }
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result.0"},
    tensor<3x3xf32> {ferrule.name = "result.1"}
  ) {
    %qr.a.0, %qr.a.1, %qr.a.2 = stablehlo.composite "ferrule.qr" %a {composite_attributes = {vectors = true, complete = false}, decomposition = @qr_f829355b} : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3xi1>)
    return %qr.a.1, %qr.a.0 : tensor<3x3xf32>, tensor<3x3xf32>
  }
}
