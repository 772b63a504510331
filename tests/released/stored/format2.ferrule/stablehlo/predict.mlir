module attributes {ferrule.version = 1, ferrule.dims = {"rows" = {min = 1, max = 100}}, ferrule.checks = [
  {error = "CheckError", message = "the input is too large"}
]} {
  func.func private @softmax_5437dd37(%size0: tensor<i64>, %arg0: tensor<?x4xf32>) -> tensor<?x4xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<?x4xf32>, tensor<f32>) -> tensor<?xf32>
    %reshape.shape_rows.0 = stablehlo.reshape %size0 : (tensor<i64>) -> tensor<1xi64>
    %dynamic_broadcast_in_dim.0 = stablehlo.dynamic_broadcast_in_dim %constant.0xFF800000.f32, %reshape.shape_rows.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %dynamic_broadcast_in_dim.0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %dynamic_broadcast_in_dim.1 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.shape_rows.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %dynamic_broadcast_in_dim.1, %reduce.arg0.0 : tensor<?xi1>, tensor<?xf32>
    %constant.4.i64 = stablehlo.constant dense<4> : tensor<i64>
    %reshape.shape_4.0 = stablehlo.reshape %constant.4.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_rows_4.0 = stablehlo.concatenate %reshape.shape_rows.0, %reshape.shape_4.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %dynamic_broadcast_in_dim.arg0.0 = stablehlo.dynamic_broadcast_in_dim %select.arg0.0, %concatenate.shape_rows_4.0, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %dynamic_broadcast_in_dim.arg0.0 : tensor<?x4xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<?x4xf32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<?x4xf32>, tensor<f32>) -> tensor<?xf32>
    %dynamic_broadcast_in_dim.2 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %reshape.shape_rows.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %compare.arg0.1 = stablehlo.compare EQ, %reduce.arg0.1, %dynamic_broadcast_in_dim.2 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xi1>
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %dynamic_broadcast_in_dim.3 = stablehlo.dynamic_broadcast_in_dim %constant.1.0.f32, %reshape.shape_rows.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.1, %dynamic_broadcast_in_dim.3, %reduce.arg0.1 : tensor<?xi1>, tensor<?xf32>
    %dynamic_broadcast_in_dim.arg0.1 = stablehlo.dynamic_broadcast_in_dim %select.arg0.1, %concatenate.shape_rows_4.0, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %divide.arg0.0 = stablehlo.divide %exponential.arg0.0, %dynamic_broadcast_in_dim.arg0.1 : tensor<?x4xf32>
    return %divide.arg0.0 : tensor<?x4xf32>
  }
  func.func @main(
    %weights.layers.0.b: tensor<4xf32> {ferrule.name = "weights.layers.0.b"},
    %weights.layers.0.w: tensor<4x4xf32> {ferrule.name = "weights.layers.0.w"},
    %weights.layers.1.b: tensor<4xf32> {ferrule.name = "weights.layers.1.b"},
    %weights.layers.1.w: tensor<4x4xf32> {ferrule.name = "weights.layers.1.w"},
    %state.calls: tensor<i64> {ferrule.name = "state.calls"},
    %state.total: tensor<4xf32> {ferrule.name = "state.total"},
    %x: tensor<?x4xf32> {ferrule.name = "x", ferrule.shape = ["rows", "4"]}
  ) -> (
    tensor<i64> {ferrule.name = "result.0.calls"},
    tensor<4xf32> {ferrule.name = "result.0.total"},
    tensor<?x4xf32> {ferrule.name = "result.1", ferrule.shape = ["rows", "4"]},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %get_dimension_size.x.0 = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x4xf32>) -> tensor<i32>
    %convert.x.0 = stablehlo.convert %get_dimension_size.x.0 : (tensor<i32>) -> tensor<i64>
    %abs.x.0 = stablehlo.abs %x : tensor<?x4xf32>
    %reshape.shape_rows.0 = stablehlo.reshape %convert.x.0 : (tensor<i64>) -> tensor<1xi64>
    %constant.4.i64 = stablehlo.constant dense<4> : tensor<i64>
    %reshape.shape_4.0 = stablehlo.reshape %constant.4.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_rows_4.0 = stablehlo.concatenate %reshape.shape_rows.0, %reshape.shape_4.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %constant.100.0.f32 = stablehlo.constant dense<100.0> : tensor<f32>
    %dynamic_broadcast_in_dim.x.0 = stablehlo.dynamic_broadcast_in_dim %constant.100.0.f32, %concatenate.shape_rows_4.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<2xi64>) -> tensor<?x4xf32>
    %compare.x.0 = stablehlo.compare LT, %abs.x.0, %dynamic_broadcast_in_dim.x.0 : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.x.0 = stablehlo.reduce(%compare.x.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0, 1] : (tensor<?x4xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.x.0 = stablehlo.select %reduce.x.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %dot_general.weights.layers.0.w.0 = stablehlo.dot_general %x, %weights.layers.0.w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %dynamic_broadcast_in_dim.weights.layers.0.b.0 = stablehlo.dynamic_broadcast_in_dim %weights.layers.0.b, %concatenate.shape_rows_4.0, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %add.weights.layers.0.b.0 = stablehlo.add %dot_general.weights.layers.0.w.0, %dynamic_broadcast_in_dim.weights.layers.0.b.0 : tensor<?x4xf32>
    %tanh.weights.layers.0.b.0 = stablehlo.tanh %add.weights.layers.0.b.0 : tensor<?x4xf32>
    %dot_general.weights.layers.1.w.0 = stablehlo.dot_general %tanh.weights.layers.0.b.0, %weights.layers.1.w, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %dynamic_broadcast_in_dim.weights.layers.1.b.0 = stablehlo.dynamic_broadcast_in_dim %weights.layers.1.b, %concatenate.shape_rows_4.0, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %add.weights.layers.1.b.0 = stablehlo.add %dot_general.weights.layers.1.w.0, %dynamic_broadcast_in_dim.weights.layers.1.b.0 : tensor<?x4xf32>
    %tanh.weights.layers.1.b.0 = stablehlo.tanh %add.weights.layers.1.b.0 : tensor<?x4xf32>
    %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
    %add_1.state.calls.0 = stablehlo.add %state.calls, %constant.1.i64 : tensor<i64>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.weights.layers.1.b.0 = stablehlo.reduce(%tanh.weights.layers.1.b.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<?x4xf32>, tensor<f32>) -> tensor<4xf32>
    %add.state.total.0 = stablehlo.add %state.total, %reduce.weights.layers.1.b.0 : tensor<4xf32>
    %softmax.weights.layers.1.b.0 = func.call @softmax_5437dd37(%convert.x.0, %tanh.weights.layers.1.b.0) {ferrule.composite = "ferrule.softmax", ferrule.sizes = 1} : (tensor<i64>, tensor<?x4xf32>) -> tensor<?x4xf32>
    return %add_1.state.calls.0, %add.state.total.0, %softmax.weights.layers.1.b.0, %select.x.0 : tensor<i64>, tensor<4xf32>, tensor<?x4xf32>, tensor<i32>
  }
}
