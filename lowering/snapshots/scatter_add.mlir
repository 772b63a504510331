module attributes {ferrule.version = 1} {
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"},
    %i: tensor<4xi32> {ferrule.name = "i"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %convert.i.0 = stablehlo.convert %i : (tensor<4xi32>) -> tensor<4xi64>
    %constant.0.4xi64 = stablehlo.constant dense<0> : tensor<4xi64>
    %compare.i.0 = stablehlo.compare LT, %convert.i.0, %constant.0.4xi64 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
    %constant.2.4xi64 = stablehlo.constant dense<2> : tensor<4xi64>
    %add_2.i.0 = stablehlo.add %convert.i.0, %constant.2.4xi64 : tensor<4xi64>
    %select.i.0 = stablehlo.select %compare.i.0, %add_2.i.0, %convert.i.0 : tensor<4xi1>, tensor<4xi64>
    %constant.1.0.4x3xf32 = stablehlo.constant dense<1.0> : tensor<4x3xf32>
    %scatter.i.0 = "stablehlo.scatter"(%x, %select.i.0, %constant.1.0.4x3xf32) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%old.i.0: tensor<f32>, %new.i.0: tensor<f32>):
      %add.i.0 = stablehlo.add %old.i.0, %new.i.0 : tensor<f32>
      stablehlo.return %add.i.0 : tensor<f32>
    }) : (tensor<2x3xf32>, tensor<4xi64>, tensor<4x3xf32>) -> tensor<2x3xf32>
    return %scatter.i.0 : tensor<2x3xf32>
  }
}
