module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "sparse_cross_entropy: a label is not one of 3 classes"}
]} {
  func.func private @sparse_cross_entropy_7f748cd8(%arg0: tensor<2x3xf32>, %arg1: tensor<2xi64>) -> tensor<2xf32> {
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.arg0.0 = stablehlo.reduce(%arg0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %constant.0xFF800000.2xf32 = stablehlo.constant dense<0xFF800000> : tensor<2xf32>
    %compare.arg0.0 = stablehlo.compare EQ, %reduce.arg0.0, %constant.0xFF800000.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.0, %constant.0.0.2xf32, %reduce.arg0.0 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.arg0.0 = stablehlo.broadcast_in_dim %select.arg0.0, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %subtract.arg0.0 = stablehlo.subtract %arg0, %broadcast_in_dim.arg0.0 : tensor<2x3xf32>
    %reshape.arg1.0 = stablehlo.reshape %arg1 : (tensor<2xi64>) -> tensor<2x1xi64>
    %iota.0 = stablehlo.iota dim = 0 : tensor<2xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<2xi64>) -> tensor<2x1xi64>
    %broadcast_in_dim.arg1.0 = stablehlo.broadcast_in_dim %broadcast_in_dim.0, dims = [0, 1] : (tensor<2x1xi64>) -> tensor<2x1x1xi64>
    %broadcast_in_dim.arg1.1 = stablehlo.broadcast_in_dim %reshape.arg1.0, dims = [0, 1] : (tensor<2x1xi64>) -> tensor<2x1x1xi64>
    %concatenate.arg1.0 = stablehlo.concatenate %broadcast_in_dim.arg1.0, %broadcast_in_dim.arg1.1, dim = 2 : (tensor<2x1x1xi64>, tensor<2x1x1xi64>) -> tensor<2x1x2xi64>
    %gather.arg1.0 = "stablehlo.gather"(%subtract.arg0.0, %concatenate.arg1.0) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1>}> : (tensor<2x3xf32>, tensor<2x1x2xi64>) -> tensor<2x1xf32>
    %exponential.arg0.0 = stablehlo.exponential %subtract.arg0.0 : tensor<2x3xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.arg0.1 = stablehlo.reduce(%exponential.arg0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %log.arg0.0 = stablehlo.log %reduce.arg0.1 : tensor<2xf32>
    %reshape.arg1.1 = stablehlo.reshape %gather.arg1.0 : (tensor<2x1xf32>) -> tensor<2xf32>
    %subtract.arg0.1 = stablehlo.subtract %log.arg0.0, %reshape.arg1.1 : tensor<2xf32>
    return %subtract.arg0.1 : tensor<2xf32>
  }
  func.func @main(
    %logits: tensor<2x3xf32> {ferrule.name = "logits"},
    %labels: tensor<2xi64> {ferrule.name = "labels"}
  ) -> (
    tensor<2xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %constant.0.2xi64 = stablehlo.constant dense<0> : tensor<2xi64>
    %compare.labels.0 = stablehlo.compare GE, %labels, %constant.0.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %constant.3.2xi64 = stablehlo.constant dense<3> : tensor<2xi64>
    %compare.labels.1 = stablehlo.compare LT, %labels, %constant.3.2xi64 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
    %and.labels.0 = stablehlo.and %compare.labels.0, %compare.labels.1 : tensor<2xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.labels.0 = stablehlo.reduce(%and.labels.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<2xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.labels.0 = stablehlo.select %reduce.labels.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %sparse_cross_entropy.labels.0 = stablehlo.composite "ferrule.sparse_cross_entropy" %logits, %labels {decomposition = @sparse_cross_entropy_7f748cd8} : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<2xf32>
    return %sparse_cross_entropy.labels.0, %select.labels.0 : tensor<2xf32>, tensor<i32>
  }
}
