module attributes {ferrule.version = 1} {
  func.func @main(
    %a: tensor<2x3xf32> {ferrule.name = "a"}
  ) -> (
    tensor<2x3xi64> {ferrule.name = "result"}
  ) {
    %iota.a.0 = stablehlo.iota dim = 0 : tensor<3xi64>
    %broadcast_in_dim.a.0 = stablehlo.broadcast_in_dim %iota.a.0, dims = [1] : (tensor<3xi64>) -> tensor<2x3xi64>
    %sort.a.0, %sort.a.1 = "stablehlo.sort"(%a, %broadcast_in_dim.a.0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%left.a.0: tensor<f32>, %right.a.0: tensor<f32>, %left.a.1: tensor<i64>, %right.a.1: tensor<i64>):
      %compare.a.0 = stablehlo.compare LT, %left.a.0, %right.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.1 = stablehlo.compare NE, %right.a.0, %right.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.2 = stablehlo.compare NE, %left.a.0, %left.a.0 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %compare.a.3 = stablehlo.compare GT, %compare.a.1, %compare.a.2 : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %or.a.0 = stablehlo.or %compare.a.0, %compare.a.3 : tensor<i1>
      stablehlo.return %or.a.0 : tensor<i1>
    }) : (tensor<2x3xf32>, tensor<2x3xi64>) -> (tensor<2x3xf32>, tensor<2x3xi64>)
    return %sort.a.1 : tensor<2x3xi64>
  }
}
