module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "LinAlgError", message = "cholesky: the matrix is not positive definite"}
]} {
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %cholesky.a.0 = stablehlo.cholesky %a, lower = true : tensor<3x3xf32>
    %iota.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %iota.0, dims = [1] : (tensor<3xi64>) -> tensor<3x3xi64>
    %broadcast_in_dim.1 = stablehlo.broadcast_in_dim %iota.0, dims = [0] : (tensor<3xi64>) -> tensor<3x3xi64>
    %subtract.0 = stablehlo.subtract %broadcast_in_dim.0, %broadcast_in_dim.1 : tensor<3x3xi64>
    %constant.0.3x3xi64 = stablehlo.constant dense<0> : tensor<3x3xi64>
    %compare.0 = stablehlo.compare LE, %subtract.0, %constant.0.3x3xi64 : (tensor<3x3xi64>, tensor<3x3xi64>) -> tensor<3x3xi1>
    %constant.0.0.3x3xf32 = stablehlo.constant dense<0.0> : tensor<3x3xf32>
    %select.a.0 = stablehlo.select %compare.0, %cholesky.a.0, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    %reshape.a.0 = stablehlo.reshape %select.a.0 : (tensor<3x3xf32>) -> tensor<9xf32>
    %slice.a.0 = stablehlo.slice %reshape.a.0 [0:9:4] : (tensor<9xf32>) -> tensor<3xf32>
    %compare.a.0 = stablehlo.compare NE, %slice.a.0, %slice.a.0 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %constant.false.i1 = stablehlo.constant dense<false> : tensor<i1>
    %reduce.a.0 = stablehlo.reduce(%compare.a.0 init: %constant.false.i1) applies stablehlo.or across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %select.a.1 = stablehlo.select %compare.0, %a, %constant.0.0.3x3xf32 : tensor<3x3xi1>, tensor<3x3xf32>
    %compare.a.1 = stablehlo.compare NE, %select.a.1, %select.a.1 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
    %reduce.a.1 = stablehlo.reduce(%compare.a.1 init: %constant.false.i1) applies stablehlo.or across dimensions = [0, 1] : (tensor<3x3xi1>, tensor<i1>) -> tensor<i1>
    %not.a.0 = stablehlo.not %reduce.a.1 : tensor<i1>
    %and.a.0 = stablehlo.and %reduce.a.0, %not.a.0 : tensor<i1>
    %not.a.1 = stablehlo.not %and.a.0 : tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.a.2 = stablehlo.select %not.a.1, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    return %select.a.0, %select.a.2 : tensor<3x3xf32>, tensor<i32>
  }
}
