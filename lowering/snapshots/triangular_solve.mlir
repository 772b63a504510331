module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "LinAlgError", message = "solve_triangular: the matrix is singular"}
]} {
  func.func @main(
    %a: tensor<3x3xf32> {ferrule.name = "a"},
    %b: tensor<3x3xf32> {ferrule.name = "b"}
  ) -> (
    tensor<3x3xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %reshape.a.0 = stablehlo.reshape %a : (tensor<3x3xf32>) -> tensor<9xf32>
    %slice.a.0 = stablehlo.slice %reshape.a.0 [0:9:4] : (tensor<9xf32>) -> tensor<3xf32>
    %constant.0.0.3xf32 = stablehlo.constant dense<0.0> : tensor<3xf32>
    %compare.a.0 = stablehlo.compare NE, %slice.a.0, %constant.0.0.3xf32 : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.a.0 = stablehlo.reduce(%compare.a.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.a.0 = stablehlo.select %reduce.a.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %triangular_solve.b.0 = "stablehlo.triangular_solve"(%a, %b) <{left_side = true, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    return %triangular_solve.b.0, %select.a.0 : tensor<3x3xf32>, tensor<i32>
  }
}
