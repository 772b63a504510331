module attributes {ferrule.version = 1, ferrule.dims = {"n" = {min = 2, max = 64}}} {
  func.func @main(
    %x: tensor<?x3xf32> {ferrule.name = "x", ferrule.shape = ["n", "3"]}
  ) -> (
    tensor<?x3xf32> {ferrule.name = "result", ferrule.shape = ["n", "3"]}
  ) {
    %get_dimension_size.x.0 = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
    %convert.x.0 = stablehlo.convert %get_dimension_size.x.0 : (tensor<i32>) -> tensor<i64>
    %iota.x.0 = stablehlo.iota dim = 0 : tensor<1xi64>
    %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
    %multiply_3.size_3_n_3.0 = stablehlo.multiply %convert.x.0, %constant.3.i64 : tensor<i64>
    %constant.-3.i64 = stablehlo.constant dense<-3> : tensor<i64>
    %add_-3.size_3_n_3.0 = stablehlo.add %multiply_3.size_3_n_3.0, %constant.-3.i64 : tensor<i64>
    %reshape.shape_3_n_3.0 = stablehlo.reshape %add_-3.size_3_n_3.0 : (tensor<i64>) -> tensor<1xi64>
    %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
    %reshape.shape_1.0 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_3_n_3_1.0 = stablehlo.concatenate %reshape.shape_3_n_3.0, %reshape.shape_1.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %dynamic_broadcast_in_dim.x.0 = stablehlo.dynamic_broadcast_in_dim %iota.x.0, %concatenate.shape_3_n_3_1.0, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<1xi64>, tensor<2xi64>) -> tensor<?x1xi64>
    %dynamic_iota.x.0 = stablehlo.dynamic_iota %reshape.shape_3_n_3.0, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
    %dynamic_broadcast_in_dim.x.1 = stablehlo.dynamic_broadcast_in_dim %dynamic_iota.x.0, %concatenate.shape_3_n_3_1.0, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x1xi64>
    %subtract.x.0 = stablehlo.subtract %dynamic_broadcast_in_dim.x.0, %dynamic_broadcast_in_dim.x.1 : tensor<?x1xi64>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %dynamic_broadcast_in_dim.x.2 = stablehlo.dynamic_broadcast_in_dim %constant.0.i64, %concatenate.shape_3_n_3_1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i64>, tensor<2xi64>) -> tensor<?x1xi64>
    %compare.x.0 = stablehlo.compare LE, %subtract.x.0, %dynamic_broadcast_in_dim.x.2 : (tensor<?x1xi64>, tensor<?x1xi64>) -> tensor<?x1xi1>
    %multiply_3.number_3_n_3.0 = stablehlo.multiply %convert.x.0, %constant.3.i64 : tensor<i64>
    %add_-3.number_3_n_3.0 = stablehlo.add %multiply_3.number_3_n_3.0, %constant.-3.i64 : tensor<i64>
    %convert.x.1 = stablehlo.convert %add_-3.number_3_n_3.0 : (tensor<i64>) -> tensor<f32>
    %constant.1.0.f32 = stablehlo.constant dense<1.0> : tensor<f32>
    %divide_1.x.0 = stablehlo.divide %constant.1.0.f32, %convert.x.1 : tensor<f32>
    %reshape.shape_0.0 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_0_0.0 = stablehlo.concatenate %reshape.shape_0.0, %reshape.shape_0.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %constant.-1.i64 = stablehlo.constant dense<-1> : tensor<i64>
    %add_-1.size_n_1.0 = stablehlo.add %convert.x.0, %constant.-1.i64 : tensor<i64>
    %reshape.shape_n_1.0 = stablehlo.reshape %add_-1.size_n_1.0 : (tensor<i64>) -> tensor<1xi64>
    %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
    %reshape.shape_2.0 = stablehlo.reshape %constant.2.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_n_1_2.0 = stablehlo.concatenate %reshape.shape_n_1.0, %reshape.shape_2.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %constant.1.0.1x1xf32 = stablehlo.constant dense<1.0> : tensor<1x1xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %dynamic_pad.x.0 = stablehlo.dynamic_pad %constant.1.0.1x1xf32, %constant.0.0.f32, %concatenate.shape_0_0.0, %concatenate.shape_n_1_2.0, %concatenate.shape_0_0.0 : (tensor<1x1xf32>, tensor<f32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
    %dynamic_broadcast_in_dim.x.3 = stablehlo.dynamic_broadcast_in_dim %divide_1.x.0, %concatenate.shape_3_n_3_1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<2xi64>) -> tensor<?x1xf32>
    %dynamic_broadcast_in_dim.x.4 = stablehlo.dynamic_broadcast_in_dim %constant.0.0.f32, %concatenate.shape_3_n_3_1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<2xi64>) -> tensor<?x1xf32>
    %select.x.0 = stablehlo.select %compare.x.0, %dynamic_broadcast_in_dim.x.3, %dynamic_broadcast_in_dim.x.4 : tensor<?x1xi1>, tensor<?x1xf32>
    %reshape.shape_3.0 = stablehlo.reshape %constant.3.i64 : (tensor<i64>) -> tensor<1xi64>
    %concatenate.shape_n_1_3.0 = stablehlo.concatenate %reshape.shape_n_1.0, %reshape.shape_3.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
    %dynamic_reshape.x.0 = stablehlo.dynamic_reshape %select.x.0, %concatenate.shape_n_1_3.0 : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %pad.x.0 = stablehlo.pad %dynamic_reshape.x.0, %constant.0.0.f32, low = [1, 0], high = [0, 0], interior = [0, 0] : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
    %add.x.0 = stablehlo.add %dynamic_pad.x.0, %pad.x.0 : tensor<?x3xf32>
    return %add.x.0 : tensor<?x3xf32>
  }
}
