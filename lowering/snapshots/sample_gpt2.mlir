module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 9"},
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 6"},
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 6"},
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 6"}
]} {
  func.func @main(
    %weights.h.0.attn.c_attn.bias: tensor<72xf32> {ferrule.name = "weights.h.0.attn.c_attn.bias"},
    %weights.h.0.attn.c_attn.weight: tensor<24x72xf32> {ferrule.name = "weights.h.0.attn.c_attn.weight"},
    %weights.h.0.attn.c_proj.bias: tensor<24xf32> {ferrule.name = "weights.h.0.attn.c_proj.bias"},
    %weights.h.0.attn.c_proj.weight: tensor<24x24xf32> {ferrule.name = "weights.h.0.attn.c_proj.weight"},
    %weights.h.0.ln_1.bias: tensor<24xf32> {ferrule.name = "weights.h.0.ln_1.bias"},
    %weights.h.0.ln_1.weight: tensor<24xf32> {ferrule.name = "weights.h.0.ln_1.weight"},
    %weights.h.0.ln_2.bias: tensor<24xf32> {ferrule.name = "weights.h.0.ln_2.bias"},
    %weights.h.0.ln_2.weight: tensor<24xf32> {ferrule.name = "weights.h.0.ln_2.weight"},
    %weights.h.0.mlp.c_fc.bias: tensor<8xf32> {ferrule.name = "weights.h.0.mlp.c_fc.bias"},
    %weights.h.0.mlp.c_fc.weight: tensor<24x8xf32> {ferrule.name = "weights.h.0.mlp.c_fc.weight"},
    %weights.h.0.mlp.c_proj.bias: tensor<24xf32> {ferrule.name = "weights.h.0.mlp.c_proj.bias"},
    %weights.h.0.mlp.c_proj.weight: tensor<8x24xf32> {ferrule.name = "weights.h.0.mlp.c_proj.weight"},
    %weights.ln_f.bias: tensor<24xf32> {ferrule.name = "weights.ln_f.bias"},
    %weights.ln_f.weight: tensor<24xf32> {ferrule.name = "weights.ln_f.weight"},
    %weights.wpe.bias: tensor<24xf32> {ferrule.name = "weights.wpe.bias"},
    %weights.wpe.weight: tensor<6x24xf32> {ferrule.name = "weights.wpe.weight"},
    %weights.wte.bias: tensor<24xf32> {ferrule.name = "weights.wte.bias"},
    %weights.wte.weight: tensor<9x24xf32> {ferrule.name = "weights.wte.weight"},
    %state.caches.0.0: tensor<6x12x2xf32> {ferrule.name = "state.caches.0.0"},
    %state.caches.0.1: tensor<6x12x2xf32> {ferrule.name = "state.caches.0.1"},
    %state.length: tensor<i64> {ferrule.name = "state.length"},
    %token: tensor<i32> {ferrule.name = "token"}
  ) -> (
    tensor<6x12x2xf32> {ferrule.name = "result.0.caches.0.0"},
    tensor<6x12x2xf32> {ferrule.name = "result.0.caches.0.1"},
    tensor<i64> {ferrule.name = "result.0.length"},
    tensor<9xf32> {ferrule.name = "result.1"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %reshape.token.0 = stablehlo.reshape %token : (tensor<i32>) -> tensor<1xi32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %add_0.state.length.0 = stablehlo.add %state.length, %constant.0.i64 : tensor<i64>
    %convert.token.0 = stablehlo.convert %reshape.token.0 : (tensor<1xi32>) -> tensor<1xi64>
    %constant.0.1xi64 = stablehlo.constant dense<0> : tensor<1xi64>
    %compare.token.0 = stablehlo.compare LT, %convert.token.0, %constant.0.1xi64 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %constant.9.1xi64 = stablehlo.constant dense<9> : tensor<1xi64>
    %add_9.token.0 = stablehlo.add %convert.token.0, %constant.9.1xi64 : tensor<1xi64>
    %select.token.0 = stablehlo.select %compare.token.0, %add_9.token.0, %convert.token.0 : tensor<1xi1>, tensor<1xi64>
    %compare.token.1 = stablehlo.compare GE, %select.token.0, %constant.0.1xi64 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %compare.token.2 = stablehlo.compare LT, %select.token.0, %constant.9.1xi64 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %and.token.0 = stablehlo.and %compare.token.1, %compare.token.2 : tensor<1xi1>
    %reshape.token.1 = stablehlo.reshape %and.token.0 : (tensor<1xi1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.token.1 = stablehlo.select %reshape.token.1, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %gather.token.0 = "stablehlo.gather"(%weights.wte.weight, %select.token.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 24>}> : (tensor<9x24xf32>, tensor<1xi64>) -> tensor<1x24xf32>
    %compare.state.length.0 = stablehlo.compare LT, %add_0.state.length.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %constant.6.i64 = stablehlo.constant dense<6> : tensor<i64>
    %add_6.state.length.0 = stablehlo.add %add_0.state.length.0, %constant.6.i64 : tensor<i64>
    %select.state.length.0 = stablehlo.select %compare.state.length.0, %add_6.state.length.0, %add_0.state.length.0 : tensor<i1>, tensor<i64>
    %broadcast_in_dim.state.length.0 = stablehlo.broadcast_in_dim %select.state.length.0, dims = [] : (tensor<i64>) -> tensor<1xi64>
    %compare.state.length.1 = stablehlo.compare GE, %select.state.length.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %compare.state.length.2 = stablehlo.compare LT, %select.state.length.0, %constant.6.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %and.state.length.0 = stablehlo.and %compare.state.length.1, %compare.state.length.2 : tensor<i1>
    %compare.token.3 = stablehlo.compare NE, %select.token.1, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %or.token.0 = stablehlo.or %and.state.length.0, %compare.token.3 : tensor<i1>
    %constant.2.i32 = stablehlo.constant dense<2> : tensor<i32>
    %select.token.2 = stablehlo.select %or.token.0, %select.token.1, %constant.2.i32 : tensor<i1>, tensor<i32>
    %gather.state.length.0 = "stablehlo.gather"(%weights.wpe.weight, %broadcast_in_dim.state.length.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 24>}> : (tensor<6x24xf32>, tensor<1xi64>) -> tensor<1x24xf32>
    %add.state.length.0 = stablehlo.add %gather.token.0, %gather.state.length.0 : tensor<1x24xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.state.length.0 = stablehlo.reduce(%add.state.length.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %constant.24.0.1xf32 = stablehlo.constant dense<24.0> : tensor<1xf32>
    %divide_24.state.length.0 = stablehlo.divide %reduce.state.length.0, %constant.24.0.1xf32 : tensor<1xf32>
    %broadcast_in_dim.state.length.1 = stablehlo.broadcast_in_dim %divide_24.state.length.0, dims = [0] : (tensor<1xf32>) -> tensor<1x1xf32>
    %reshape.state.length.0 = stablehlo.reshape %broadcast_in_dim.state.length.1 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.state.length.2 = stablehlo.broadcast_in_dim %reshape.state.length.0, dims = [] : (tensor<f32>) -> tensor<1x24xf32>
    %subtract.state.length.0 = stablehlo.subtract %add.state.length.0, %broadcast_in_dim.state.length.2 : tensor<1x24xf32>
    %broadcast_in_dim.state.length.3 = stablehlo.broadcast_in_dim %divide_24.state.length.0, dims = [0] : (tensor<1xf32>) -> tensor<1x24xf32>
    %subtract.state.length.1 = stablehlo.subtract %add.state.length.0, %broadcast_in_dim.state.length.3 : tensor<1x24xf32>
    %multiply.state.length.0 = stablehlo.multiply %subtract.state.length.1, %subtract.state.length.1 : tensor<1x24xf32>
    %reduce.state.length.1 = stablehlo.reduce(%multiply.state.length.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %reduce.state.length.2 = stablehlo.reduce(%subtract.state.length.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %multiply.state.length.1 = stablehlo.multiply %reduce.state.length.2, %reduce.state.length.2 : tensor<1xf32>
    %divide_24.state.length.1 = stablehlo.divide %multiply.state.length.1, %constant.24.0.1xf32 : tensor<1xf32>
    %constant.0x7F800000.1xf32 = stablehlo.constant dense<0x7F800000> : tensor<1xf32>
    %compare.state.length.3 = stablehlo.compare LT, %divide_24.state.length.1, %constant.0x7F800000.1xf32 : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    %minimum.state.length.0 = stablehlo.minimum %divide_24.state.length.1, %reduce.state.length.1 : tensor<1xf32>
    %constant.0.0.1xf32 = stablehlo.constant dense<0.0> : tensor<1xf32>
    %select.state.length.1 = stablehlo.select %compare.state.length.3, %minimum.state.length.0, %constant.0.0.1xf32 : tensor<1xi1>, tensor<1xf32>
    %subtract.state.length.2 = stablehlo.subtract %reduce.state.length.1, %select.state.length.1 : tensor<1xf32>
    %divide_24.state.length.2 = stablehlo.divide %subtract.state.length.2, %constant.24.0.1xf32 : tensor<1xf32>
    %constant.1.0e-05.1xf32 = stablehlo.constant dense<1.0e-05> : tensor<1xf32>
    %add_1_0e-05.state.length.0 = stablehlo.add %divide_24.state.length.2, %constant.1.0e-05.1xf32 : tensor<1xf32>
    %sqrt.state.length.0 = stablehlo.sqrt %add_1_0e-05.state.length.0 : tensor<1xf32>
    %broadcast_in_dim.state.length.4 = stablehlo.broadcast_in_dim %sqrt.state.length.0, dims = [0] : (tensor<1xf32>) -> tensor<1x1xf32>
    %reshape.state.length.1 = stablehlo.reshape %broadcast_in_dim.state.length.4 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.state.length.5 = stablehlo.broadcast_in_dim %reshape.state.length.1, dims = [] : (tensor<f32>) -> tensor<1x24xf32>
    %divide.state.length.0 = stablehlo.divide %subtract.state.length.0, %broadcast_in_dim.state.length.5 : tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.ln_1.weight.0 = stablehlo.broadcast_in_dim %weights.h.0.ln_1.weight, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %multiply.weights.h.0.ln_1.weight.0 = stablehlo.multiply %divide.state.length.0, %broadcast_in_dim.weights.h.0.ln_1.weight.0 : tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.ln_1.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.ln_1.bias, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %add.weights.h.0.ln_1.bias.0 = stablehlo.add %multiply.weights.h.0.ln_1.weight.0, %broadcast_in_dim.weights.h.0.ln_1.bias.0 : tensor<1x24xf32>
    %dot_general.weights.h.0.attn.c_attn.weight.0 = stablehlo.dot_general %add.weights.h.0.ln_1.bias.0, %weights.h.0.attn.c_attn.weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x24xf32>, tensor<24x72xf32>) -> tensor<1x72xf32>
    %broadcast_in_dim.weights.h.0.attn.c_attn.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.attn.c_attn.bias, dims = [1] : (tensor<72xf32>) -> tensor<1x72xf32>
    %add.weights.h.0.attn.c_attn.bias.0 = stablehlo.add %dot_general.weights.h.0.attn.c_attn.weight.0, %broadcast_in_dim.weights.h.0.attn.c_attn.bias.0 : tensor<1x72xf32>
    %reshape.weights.h.0.attn.c_attn.bias.0 = stablehlo.reshape %add.weights.h.0.attn.c_attn.bias.0 : (tensor<1x72xf32>) -> tensor<1x3x12x2xf32>
    %slice.weights.h.0.attn.c_attn.bias.0 = stablehlo.slice %reshape.weights.h.0.attn.c_attn.bias.0 [0:1, 1:2, 0:12, 0:2] : (tensor<1x3x12x2xf32>) -> tensor<1x1x12x2xf32>
    %reshape.weights.h.0.attn.c_attn.bias.1 = stablehlo.reshape %slice.weights.h.0.attn.c_attn.bias.0 : (tensor<1x1x12x2xf32>) -> tensor<1x12x2xf32>
    %compare.token.4 = stablehlo.compare NE, %select.token.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %or.state.length.0 = stablehlo.or %and.state.length.0, %compare.token.4 : tensor<i1>
    %constant.3.i32 = stablehlo.constant dense<3> : tensor<i32>
    %select.state.length.2 = stablehlo.select %or.state.length.0, %select.token.2, %constant.3.i32 : tensor<i1>, tensor<i32>
    %scatter.state.length.0 = "stablehlo.scatter"(%state.caches.0.0, %broadcast_in_dim.state.length.0, %reshape.weights.h.0.attn.c_attn.bias.1) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%old.state.length.0: tensor<f32>, %new.state.length.0: tensor<f32>):
      stablehlo.return %new.state.length.0 : tensor<f32>
    }) : (tensor<6x12x2xf32>, tensor<1xi64>, tensor<1x12x2xf32>) -> tensor<6x12x2xf32>
    %slice.weights.h.0.attn.c_attn.bias.1 = stablehlo.slice %reshape.weights.h.0.attn.c_attn.bias.0 [0:1, 2:3, 0:12, 0:2] : (tensor<1x3x12x2xf32>) -> tensor<1x1x12x2xf32>
    %reshape.weights.h.0.attn.c_attn.bias.2 = stablehlo.reshape %slice.weights.h.0.attn.c_attn.bias.1 : (tensor<1x1x12x2xf32>) -> tensor<1x12x2xf32>
    %compare.state.length.4 = stablehlo.compare NE, %select.state.length.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %or.state.length.1 = stablehlo.or %and.state.length.0, %compare.state.length.4 : tensor<i1>
    %constant.4.i32 = stablehlo.constant dense<4> : tensor<i32>
    %select.state.length.3 = stablehlo.select %or.state.length.1, %select.state.length.2, %constant.4.i32 : tensor<i1>, tensor<i32>
    %scatter.state.caches.0.1.0 = "stablehlo.scatter"(%state.caches.0.1, %broadcast_in_dim.state.length.0, %reshape.weights.h.0.attn.c_attn.bias.2) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%old.state.caches.0.1.0: tensor<f32>, %new.state.caches.0.1.0: tensor<f32>):
      stablehlo.return %new.state.caches.0.1.0 : tensor<f32>
    }) : (tensor<6x12x2xf32>, tensor<1xi64>, tensor<1x12x2xf32>) -> tensor<6x12x2xf32>
    %slice.weights.h.0.attn.c_attn.bias.2 = stablehlo.slice %reshape.weights.h.0.attn.c_attn.bias.0 [0:1, 0:1, 0:12, 0:2] : (tensor<1x3x12x2xf32>) -> tensor<1x1x12x2xf32>
    %reshape.weights.h.0.attn.c_attn.bias.3 = stablehlo.reshape %slice.weights.h.0.attn.c_attn.bias.2 : (tensor<1x1x12x2xf32>) -> tensor<1x12x2xf32>
    %dot_general.state.length.0 = stablehlo.dot_general %reshape.weights.h.0.attn.c_attn.bias.3, %scatter.state.length.0, batching_dims = [1] x [1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<1x12x2xf32>, tensor<6x12x2xf32>) -> tensor<12x1x6xf32>
    %constant.1.4142135.12x1x6xf32 = stablehlo.constant dense<1.4142135> : tensor<12x1x6xf32>
    %divide_1_4142135.state.length.0 = stablehlo.divide %dot_general.state.length.0, %constant.1.4142135.12x1x6xf32 : tensor<12x1x6xf32>
    %broadcast_in_dim.state.length.6 = stablehlo.broadcast_in_dim %add_0.state.length.0, dims = [] : (tensor<i64>) -> tensor<6xi64>
    %constant.9a62177c.6xi64 = stablehlo.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi64>
    %compare.state.length.5 = stablehlo.compare LE, %constant.9a62177c.6xi64, %broadcast_in_dim.state.length.6 : (tensor<6xi64>, tensor<6xi64>) -> tensor<6xi1>
    %broadcast_in_dim.state.length.7 = stablehlo.broadcast_in_dim %compare.state.length.5, dims = [1] : (tensor<6xi1>) -> tensor<1x6xi1>
    %reshape.state.length.2 = stablehlo.reshape %broadcast_in_dim.state.length.7 : (tensor<1x6xi1>) -> tensor<6xi1>
    %broadcast_in_dim.state.length.8 = stablehlo.broadcast_in_dim %reshape.state.length.2, dims = [2] : (tensor<6xi1>) -> tensor<12x1x6xi1>
    %constant.0xFF800000.12x1x6xf32 = stablehlo.constant dense<0xFF800000> : tensor<12x1x6xf32>
    %select.state.length.4 = stablehlo.select %broadcast_in_dim.state.length.8, %divide_1_4142135.state.length.0, %constant.0xFF800000.12x1x6xf32 : tensor<12x1x6xi1>, tensor<12x1x6xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.state.length.3 = stablehlo.reduce(%select.state.length.4 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [2] : (tensor<12x1x6xf32>, tensor<f32>) -> tensor<12x1xf32>
    %broadcast_in_dim.state.length.9 = stablehlo.broadcast_in_dim %reduce.state.length.3, dims = [0, 1] : (tensor<12x1xf32>) -> tensor<12x1x1xf32>
    %reshape.state.length.3 = stablehlo.reshape %broadcast_in_dim.state.length.9 : (tensor<12x1x1xf32>) -> tensor<12xf32>
    %broadcast_in_dim.state.length.10 = stablehlo.broadcast_in_dim %reshape.state.length.3, dims = [0] : (tensor<12xf32>) -> tensor<12x1x6xf32>
    %subtract.state.length.3 = stablehlo.subtract %select.state.length.4, %broadcast_in_dim.state.length.10 : tensor<12x1x6xf32>
    %exponential.state.length.0 = stablehlo.exponential %subtract.state.length.3 : tensor<12x1x6xf32>
    %reduce.state.length.4 = stablehlo.reduce(%exponential.state.length.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<12x1x6xf32>, tensor<f32>) -> tensor<12x1xf32>
    %broadcast_in_dim.state.length.11 = stablehlo.broadcast_in_dim %reduce.state.length.4, dims = [0, 1] : (tensor<12x1xf32>) -> tensor<12x1x1xf32>
    %reshape.state.length.4 = stablehlo.reshape %broadcast_in_dim.state.length.11 : (tensor<12x1x1xf32>) -> tensor<12xf32>
    %broadcast_in_dim.state.length.12 = stablehlo.broadcast_in_dim %reshape.state.length.4, dims = [0] : (tensor<12xf32>) -> tensor<12x1x6xf32>
    %divide.state.length.1 = stablehlo.divide %exponential.state.length.0, %broadcast_in_dim.state.length.12 : tensor<12x1x6xf32>
    %dot_general.state.caches.0.1.0 = stablehlo.dot_general %divide.state.length.1, %scatter.state.caches.0.1.0, batching_dims = [0] x [1], contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<12x1x6xf32>, tensor<6x12x2xf32>) -> tensor<12x1x2xf32>
    %transpose.state.caches.0.1.0 = stablehlo.transpose %dot_general.state.caches.0.1.0, dims = [1, 0, 2] : (tensor<12x1x2xf32>) -> tensor<1x12x2xf32>
    %reshape.state.caches.0.1.0 = stablehlo.reshape %transpose.state.caches.0.1.0 : (tensor<1x12x2xf32>) -> tensor<1x24xf32>
    %dot_general.weights.h.0.attn.c_proj.weight.0 = stablehlo.dot_general %reshape.state.caches.0.1.0, %weights.h.0.attn.c_proj.weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x24xf32>, tensor<24x24xf32>) -> tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.attn.c_proj.bias, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %add.weights.h.0.attn.c_proj.bias.0 = stablehlo.add %dot_general.weights.h.0.attn.c_proj.weight.0, %broadcast_in_dim.weights.h.0.attn.c_proj.bias.0 : tensor<1x24xf32>
    %add.weights.h.0.attn.c_proj.bias.1 = stablehlo.add %add.state.length.0, %add.weights.h.0.attn.c_proj.bias.0 : tensor<1x24xf32>
    %reduce.weights.h.0.attn.c_proj.bias.0 = stablehlo.reduce(%add.weights.h.0.attn.c_proj.bias.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %divide_24.weights.h.0.attn.c_proj.bias.0 = stablehlo.divide %reduce.weights.h.0.attn.c_proj.bias.0, %constant.24.0.1xf32 : tensor<1xf32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.1 = stablehlo.broadcast_in_dim %divide_24.weights.h.0.attn.c_proj.bias.0, dims = [0] : (tensor<1xf32>) -> tensor<1x1xf32>
    %reshape.weights.h.0.attn.c_proj.bias.0 = stablehlo.reshape %broadcast_in_dim.weights.h.0.attn.c_proj.bias.1 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.2 = stablehlo.broadcast_in_dim %reshape.weights.h.0.attn.c_proj.bias.0, dims = [] : (tensor<f32>) -> tensor<1x24xf32>
    %subtract.weights.h.0.attn.c_proj.bias.0 = stablehlo.subtract %add.weights.h.0.attn.c_proj.bias.1, %broadcast_in_dim.weights.h.0.attn.c_proj.bias.2 : tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.3 = stablehlo.broadcast_in_dim %divide_24.weights.h.0.attn.c_proj.bias.0, dims = [0] : (tensor<1xf32>) -> tensor<1x24xf32>
    %subtract.weights.h.0.attn.c_proj.bias.1 = stablehlo.subtract %add.weights.h.0.attn.c_proj.bias.1, %broadcast_in_dim.weights.h.0.attn.c_proj.bias.3 : tensor<1x24xf32>
    %multiply.weights.h.0.attn.c_proj.bias.0 = stablehlo.multiply %subtract.weights.h.0.attn.c_proj.bias.1, %subtract.weights.h.0.attn.c_proj.bias.1 : tensor<1x24xf32>
    %reduce.weights.h.0.attn.c_proj.bias.1 = stablehlo.reduce(%multiply.weights.h.0.attn.c_proj.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %reduce.weights.h.0.attn.c_proj.bias.2 = stablehlo.reduce(%subtract.weights.h.0.attn.c_proj.bias.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<1x24xf32>, tensor<f32>) -> tensor<1xf32>
    %multiply.weights.h.0.attn.c_proj.bias.1 = stablehlo.multiply %reduce.weights.h.0.attn.c_proj.bias.2, %reduce.weights.h.0.attn.c_proj.bias.2 : tensor<1xf32>
    %divide_24.weights.h.0.attn.c_proj.bias.1 = stablehlo.divide %multiply.weights.h.0.attn.c_proj.bias.1, %constant.24.0.1xf32 : tensor<1xf32>
    %compare.weights.h.0.attn.c_proj.bias.0 = stablehlo.compare LT, %divide_24.weights.h.0.attn.c_proj.bias.1, %constant.0x7F800000.1xf32 : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    %minimum.weights.h.0.attn.c_proj.bias.0 = stablehlo.minimum %divide_24.weights.h.0.attn.c_proj.bias.1, %reduce.weights.h.0.attn.c_proj.bias.1 : tensor<1xf32>
    %select.weights.h.0.attn.c_proj.bias.0 = stablehlo.select %compare.weights.h.0.attn.c_proj.bias.0, %minimum.weights.h.0.attn.c_proj.bias.0, %constant.0.0.1xf32 : tensor<1xi1>, tensor<1xf32>
    %subtract.weights.h.0.attn.c_proj.bias.2 = stablehlo.subtract %reduce.weights.h.0.attn.c_proj.bias.1, %select.weights.h.0.attn.c_proj.bias.0 : tensor<1xf32>
    %divide_24.weights.h.0.attn.c_proj.bias.2 = stablehlo.divide %subtract.weights.h.0.attn.c_proj.bias.2, %constant.24.0.1xf32 : tensor<1xf32>
    %add_1_0e-05.weights.h.0.attn.c_proj.bias.0 = stablehlo.add %divide_24.weights.h.0.attn.c_proj.bias.2, %constant.1.0e-05.1xf32 : tensor<1xf32>
    %sqrt.weights.h.0.attn.c_proj.bias.0 = stablehlo.sqrt %add_1_0e-05.weights.h.0.attn.c_proj.bias.0 : tensor<1xf32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.4 = stablehlo.broadcast_in_dim %sqrt.weights.h.0.attn.c_proj.bias.0, dims = [0] : (tensor<1xf32>) -> tensor<1x1xf32>
    %reshape.weights.h.0.attn.c_proj.bias.1 = stablehlo.reshape %broadcast_in_dim.weights.h.0.attn.c_proj.bias.4 : (tensor<1x1xf32>) -> tensor<f32>
    %broadcast_in_dim.weights.h.0.attn.c_proj.bias.5 = stablehlo.broadcast_in_dim %reshape.weights.h.0.attn.c_proj.bias.1, dims = [] : (tensor<f32>) -> tensor<1x24xf32>
    %divide.weights.h.0.attn.c_proj.bias.0 = stablehlo.divide %subtract.weights.h.0.attn.c_proj.bias.0, %broadcast_in_dim.weights.h.0.attn.c_proj.bias.5 : tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.ln_2.weight.0 = stablehlo.broadcast_in_dim %weights.h.0.ln_2.weight, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %multiply.weights.h.0.ln_2.weight.0 = stablehlo.multiply %divide.weights.h.0.attn.c_proj.bias.0, %broadcast_in_dim.weights.h.0.ln_2.weight.0 : tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.ln_2.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.ln_2.bias, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %add.weights.h.0.ln_2.bias.0 = stablehlo.add %multiply.weights.h.0.ln_2.weight.0, %broadcast_in_dim.weights.h.0.ln_2.bias.0 : tensor<1x24xf32>
    %dot_general.weights.h.0.mlp.c_fc.weight.0 = stablehlo.dot_general %add.weights.h.0.ln_2.bias.0, %weights.h.0.mlp.c_fc.weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x24xf32>, tensor<24x8xf32>) -> tensor<1x8xf32>
    %broadcast_in_dim.weights.h.0.mlp.c_fc.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.mlp.c_fc.bias, dims = [1] : (tensor<8xf32>) -> tensor<1x8xf32>
    %add.weights.h.0.mlp.c_fc.bias.0 = stablehlo.add %dot_general.weights.h.0.mlp.c_fc.weight.0, %broadcast_in_dim.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %constant.0.5.1x8xf32 = stablehlo.constant dense<0.5> : tensor<1x8xf32>
    %multiply_0_5.weights.h.0.mlp.c_fc.bias.0 = stablehlo.multiply %constant.0.5.1x8xf32, %add.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %multiply.weights.h.0.mlp.c_fc.bias.0 = stablehlo.multiply %add.weights.h.0.mlp.c_fc.bias.0, %add.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %multiply.weights.h.0.mlp.c_fc.bias.1 = stablehlo.multiply %multiply.weights.h.0.mlp.c_fc.bias.0, %add.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %constant.0.044715.1x8xf32 = stablehlo.constant dense<0.044715> : tensor<1x8xf32>
    %multiply_0_044715.weights.h.0.mlp.c_fc.bias.0 = stablehlo.multiply %constant.0.044715.1x8xf32, %multiply.weights.h.0.mlp.c_fc.bias.1 : tensor<1x8xf32>
    %add.weights.h.0.mlp.c_fc.bias.1 = stablehlo.add %add.weights.h.0.mlp.c_fc.bias.0, %multiply_0_044715.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %constant.0.7978846.1x8xf32 = stablehlo.constant dense<0.7978846> : tensor<1x8xf32>
    %multiply_0_7978846.weights.h.0.mlp.c_fc.bias.0 = stablehlo.multiply %constant.0.7978846.1x8xf32, %add.weights.h.0.mlp.c_fc.bias.1 : tensor<1x8xf32>
    %tanh.weights.h.0.mlp.c_fc.bias.0 = stablehlo.tanh %multiply_0_7978846.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %constant.1.0.1x8xf32 = stablehlo.constant dense<1.0> : tensor<1x8xf32>
    %add_1.weights.h.0.mlp.c_fc.bias.0 = stablehlo.add %constant.1.0.1x8xf32, %tanh.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %multiply.weights.h.0.mlp.c_fc.bias.2 = stablehlo.multiply %multiply_0_5.weights.h.0.mlp.c_fc.bias.0, %add_1.weights.h.0.mlp.c_fc.bias.0 : tensor<1x8xf32>
    %dot_general.weights.h.0.mlp.c_proj.weight.0 = stablehlo.dot_general %multiply.weights.h.0.mlp.c_fc.bias.2, %weights.h.0.mlp.c_proj.weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x8xf32>, tensor<8x24xf32>) -> tensor<1x24xf32>
    %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.0 = stablehlo.broadcast_in_dim %weights.h.0.mlp.c_proj.bias, dims = [1] : (tensor<24xf32>) -> tensor<1x24xf32>
    %add.weights.h.0.mlp.c_proj.bias.0 = stablehlo.add %dot_general.weights.h.0.mlp.c_proj.weight.0, %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.0 : tensor<1x24xf32>
    %add.weights.h.0.mlp.c_proj.bias.1 = stablehlo.add %add.weights.h.0.attn.c_proj.bias.1, %add.weights.h.0.mlp.c_proj.bias.0 : tensor<1x24xf32>
    %reshape.weights.h.0.mlp.c_proj.bias.0 = stablehlo.reshape %add.weights.h.0.mlp.c_proj.bias.1 : (tensor<1x24xf32>) -> tensor<24xf32>
    %reduce.weights.h.0.mlp.c_proj.bias.0 = stablehlo.reduce(%reshape.weights.h.0.mlp.c_proj.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<f32>
    %constant.24.0.f32 = stablehlo.constant dense<24.0> : tensor<f32>
    %divide_24.weights.h.0.mlp.c_proj.bias.0 = stablehlo.divide %reduce.weights.h.0.mlp.c_proj.bias.0, %constant.24.0.f32 : tensor<f32>
    %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.1 = stablehlo.broadcast_in_dim %divide_24.weights.h.0.mlp.c_proj.bias.0, dims = [] : (tensor<f32>) -> tensor<24xf32>
    %subtract.weights.h.0.mlp.c_proj.bias.0 = stablehlo.subtract %reshape.weights.h.0.mlp.c_proj.bias.0, %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.1 : tensor<24xf32>
    %multiply.weights.h.0.mlp.c_proj.bias.0 = stablehlo.multiply %subtract.weights.h.0.mlp.c_proj.bias.0, %subtract.weights.h.0.mlp.c_proj.bias.0 : tensor<24xf32>
    %reduce.weights.h.0.mlp.c_proj.bias.1 = stablehlo.reduce(%multiply.weights.h.0.mlp.c_proj.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<f32>
    %reduce.weights.h.0.mlp.c_proj.bias.2 = stablehlo.reduce(%subtract.weights.h.0.mlp.c_proj.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [0] : (tensor<24xf32>, tensor<f32>) -> tensor<f32>
    %multiply.weights.h.0.mlp.c_proj.bias.1 = stablehlo.multiply %reduce.weights.h.0.mlp.c_proj.bias.2, %reduce.weights.h.0.mlp.c_proj.bias.2 : tensor<f32>
    %divide_24.weights.h.0.mlp.c_proj.bias.1 = stablehlo.divide %multiply.weights.h.0.mlp.c_proj.bias.1, %constant.24.0.f32 : tensor<f32>
    %constant.0x7F800000.f32 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %compare.weights.h.0.mlp.c_proj.bias.0 = stablehlo.compare LT, %divide_24.weights.h.0.mlp.c_proj.bias.1, %constant.0x7F800000.f32 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %minimum.weights.h.0.mlp.c_proj.bias.0 = stablehlo.minimum %divide_24.weights.h.0.mlp.c_proj.bias.1, %reduce.weights.h.0.mlp.c_proj.bias.1 : tensor<f32>
    %select.weights.h.0.mlp.c_proj.bias.0 = stablehlo.select %compare.weights.h.0.mlp.c_proj.bias.0, %minimum.weights.h.0.mlp.c_proj.bias.0, %constant.0.0.f32 : tensor<i1>, tensor<f32>
    %subtract.weights.h.0.mlp.c_proj.bias.1 = stablehlo.subtract %reduce.weights.h.0.mlp.c_proj.bias.1, %select.weights.h.0.mlp.c_proj.bias.0 : tensor<f32>
    %divide_24.weights.h.0.mlp.c_proj.bias.2 = stablehlo.divide %subtract.weights.h.0.mlp.c_proj.bias.1, %constant.24.0.f32 : tensor<f32>
    %constant.1.0e-05.f32 = stablehlo.constant dense<1.0e-05> : tensor<f32>
    %add_1_0e-05.weights.h.0.mlp.c_proj.bias.0 = stablehlo.add %divide_24.weights.h.0.mlp.c_proj.bias.2, %constant.1.0e-05.f32 : tensor<f32>
    %sqrt.weights.h.0.mlp.c_proj.bias.0 = stablehlo.sqrt %add_1_0e-05.weights.h.0.mlp.c_proj.bias.0 : tensor<f32>
    %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.2 = stablehlo.broadcast_in_dim %sqrt.weights.h.0.mlp.c_proj.bias.0, dims = [] : (tensor<f32>) -> tensor<24xf32>
    %divide.weights.h.0.mlp.c_proj.bias.0 = stablehlo.divide %subtract.weights.h.0.mlp.c_proj.bias.0, %broadcast_in_dim.weights.h.0.mlp.c_proj.bias.2 : tensor<24xf32>
    %multiply.weights.ln_f.weight.0 = stablehlo.multiply %divide.weights.h.0.mlp.c_proj.bias.0, %weights.ln_f.weight : tensor<24xf32>
    %add.weights.ln_f.bias.0 = stablehlo.add %multiply.weights.ln_f.weight.0, %weights.ln_f.bias : tensor<24xf32>
    %dot_general.weights.wte.weight.0 = stablehlo.dot_general %weights.wte.weight, %add.weights.ln_f.bias.0, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<9x24xf32>, tensor<24xf32>) -> tensor<9xf32>
    %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
    %add_1.state.length.0 = stablehlo.add %add_0.state.length.0, %constant.1.i64 : tensor<i64>
    return %scatter.state.length.0, %scatter.state.caches.0.1.0, %add_1.state.length.0, %dot_general.weights.wte.weight.0, %select.state.length.3 : tensor<6x12x2xf32>, tensor<6x12x2xf32>, tensor<i64>, tensor<9xf32>, tensor<i32>
  }
}
