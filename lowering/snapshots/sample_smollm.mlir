module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 50"},
  {error = "ShapeError", message = "assignment: the shapes do not match, as a slice's length is not 3"},
  {error = "ShapeError", message = "max: the axis is empty"}
]} {
  func.func @main(
    %weights.layers.0.input_layernorm: tensor<128xf32> {ferrule.name = "weights.layers.0.input_layernorm"},
    %weights.layers.0.mlp.down_proj: tensor<128x128xf32> {ferrule.name = "weights.layers.0.mlp.down_proj"},
    %weights.layers.0.mlp.gate_proj: tensor<128x128xf32> {ferrule.name = "weights.layers.0.mlp.gate_proj"},
    %weights.layers.0.mlp.up_proj: tensor<128x128xf32> {ferrule.name = "weights.layers.0.mlp.up_proj"},
    %weights.layers.0.post_attention_layernorm: tensor<128xf32> {ferrule.name = "weights.layers.0.post_attention_layernorm"},
    %weights.layers.0.self_attn.k_proj: tensor<64x128xf32> {ferrule.name = "weights.layers.0.self_attn.k_proj"},
    %weights.layers.0.self_attn.o_proj: tensor<128x128xf32> {ferrule.name = "weights.layers.0.self_attn.o_proj"},
    %weights.layers.0.self_attn.q_proj: tensor<128x128xf32> {ferrule.name = "weights.layers.0.self_attn.q_proj"},
    %weights.layers.0.self_attn.v_proj: tensor<64x128xf32> {ferrule.name = "weights.layers.0.self_attn.v_proj"},
    %weights.norm: tensor<128xf32> {ferrule.name = "weights.norm"},
    %weights.words: tensor<50x128xf32> {ferrule.name = "weights.words"},
    %state.caches.0: tensor<2x1x12x64xf32> {ferrule.name = "state.caches.0"},
    %state.length: tensor<i64> {ferrule.name = "state.length"},
    %tokens: tensor<3xi32> {ferrule.name = "tokens"}
  ) -> (
    tensor<2x1x12x64xf32> {ferrule.name = "result.0.caches.0"},
    tensor<i64> {ferrule.name = "result.0.length"},
    tensor<50xf32> {ferrule.name = "result.1"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %convert.tokens.0 = stablehlo.convert %tokens : (tensor<3xi32>) -> tensor<3xi64>
    %constant.0.3xi64 = stablehlo.constant dense<0> : tensor<3xi64>
    %compare.tokens.0 = stablehlo.compare LT, %convert.tokens.0, %constant.0.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %constant.50.3xi64 = stablehlo.constant dense<50> : tensor<3xi64>
    %add_50.tokens.0 = stablehlo.add %convert.tokens.0, %constant.50.3xi64 : tensor<3xi64>
    %select.tokens.0 = stablehlo.select %compare.tokens.0, %add_50.tokens.0, %convert.tokens.0 : tensor<3xi1>, tensor<3xi64>
    %compare.tokens.1 = stablehlo.compare GE, %select.tokens.0, %constant.0.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %compare.tokens.2 = stablehlo.compare LT, %select.tokens.0, %constant.50.3xi64 : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
    %and.tokens.0 = stablehlo.and %compare.tokens.1, %compare.tokens.2 : tensor<3xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.tokens.0 = stablehlo.reduce(%and.tokens.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0] : (tensor<3xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.tokens.1 = stablehlo.select %reduce.tokens.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %gather.tokens.0 = "stablehlo.gather"(%weights.words, %select.tokens.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 128>}> : (tensor<50x128xf32>, tensor<3xi64>) -> tensor<3x128xf32>
    %multiply.tokens.0 = stablehlo.multiply %gather.tokens.0, %gather.tokens.0 : tensor<3x128xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.tokens.1 = stablehlo.reduce(%multiply.tokens.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x128xf32>, tensor<f32>) -> tensor<3xf32>
    %constant.128.0.3xf32 = stablehlo.constant dense<128.0> : tensor<3xf32>
    %divide_128.tokens.0 = stablehlo.divide %reduce.tokens.1, %constant.128.0.3xf32 : tensor<3xf32>
    %constant.1.0e-05.3xf32 = stablehlo.constant dense<1.0e-05> : tensor<3xf32>
    %add_1_0e-05.tokens.0 = stablehlo.add %divide_128.tokens.0, %constant.1.0e-05.3xf32 : tensor<3xf32>
    %sqrt.tokens.0 = stablehlo.sqrt %add_1_0e-05.tokens.0 : tensor<3xf32>
    %broadcast_in_dim.tokens.0 = stablehlo.broadcast_in_dim %sqrt.tokens.0, dims = [0] : (tensor<3xf32>) -> tensor<3x1xf32>
    %reshape.tokens.0 = stablehlo.reshape %broadcast_in_dim.tokens.0 : (tensor<3x1xf32>) -> tensor<3xf32>
    %broadcast_in_dim.tokens.1 = stablehlo.broadcast_in_dim %reshape.tokens.0, dims = [0] : (tensor<3xf32>) -> tensor<3x128xf32>
    %divide.tokens.0 = stablehlo.divide %gather.tokens.0, %broadcast_in_dim.tokens.1 : tensor<3x128xf32>
    %broadcast_in_dim.weights.layers.0.input_layernorm.0 = stablehlo.broadcast_in_dim %weights.layers.0.input_layernorm, dims = [1] : (tensor<128xf32>) -> tensor<3x128xf32>
    %multiply.weights.layers.0.input_layernorm.0 = stablehlo.multiply %divide.tokens.0, %broadcast_in_dim.weights.layers.0.input_layernorm.0 : tensor<3x128xf32>
    %broadcast_in_dim.state.length.0 = stablehlo.broadcast_in_dim %state.length, dims = [] : (tensor<i64>) -> tensor<3xi64>
    %constant.2a3070ce.3xi64 = stablehlo.constant dense<[0, 1, 2]> : tensor<3xi64>
    %add.state.length.0 = stablehlo.add %broadcast_in_dim.state.length.0, %constant.2a3070ce.3xi64 : tensor<3xi64>
    %constant.3.i64 = stablehlo.constant dense<3> : tensor<i64>
    %add_3.state.length.0 = stablehlo.add %state.length, %constant.3.i64 : tensor<i64>
    %dot_general.weights.layers.0.self_attn.q_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.input_layernorm.0, %weights.layers.0.self_attn.q_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<128x128xf32>) -> tensor<3x128xf32>
    %reshape.weights.layers.0.self_attn.q_proj.0 = stablehlo.reshape %dot_general.weights.layers.0.self_attn.q_proj.0 : (tensor<3x128xf32>) -> tensor<3x2x64xf32>
    %transpose.weights.layers.0.self_attn.q_proj.0 = stablehlo.transpose %reshape.weights.layers.0.self_attn.q_proj.0, dims = [1, 0, 2] : (tensor<3x2x64xf32>) -> tensor<2x3x64xf32>
    %dot_general.weights.layers.0.self_attn.k_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.input_layernorm.0, %weights.layers.0.self_attn.k_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<64x128xf32>) -> tensor<3x64xf32>
    %reshape.weights.layers.0.self_attn.k_proj.0 = stablehlo.reshape %dot_general.weights.layers.0.self_attn.k_proj.0 : (tensor<3x64xf32>) -> tensor<3x1x64xf32>
    %transpose.weights.layers.0.self_attn.k_proj.0 = stablehlo.transpose %reshape.weights.layers.0.self_attn.k_proj.0, dims = [1, 0, 2] : (tensor<3x1x64xf32>) -> tensor<1x3x64xf32>
    %dot_general.weights.layers.0.self_attn.v_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.input_layernorm.0, %weights.layers.0.self_attn.v_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<64x128xf32>) -> tensor<3x64xf32>
    %reshape.weights.layers.0.self_attn.v_proj.0 = stablehlo.reshape %dot_general.weights.layers.0.self_attn.v_proj.0 : (tensor<3x64xf32>) -> tensor<3x1x64xf32>
    %transpose.weights.layers.0.self_attn.v_proj.0 = stablehlo.transpose %reshape.weights.layers.0.self_attn.v_proj.0, dims = [1, 0, 2] : (tensor<3x1x64xf32>) -> tensor<1x3x64xf32>
    %reshape.state.length.0 = stablehlo.reshape %add.state.length.0 : (tensor<3xi64>) -> tensor<3x1xi64>
    %convert.state.length.0 = stablehlo.convert %reshape.state.length.0 : (tensor<3x1xi64>) -> tensor<3x1xf32>
    %reshape.state.length.1 = stablehlo.reshape %convert.state.length.0 : (tensor<3x1xf32>) -> tensor<3xf32>
    %broadcast_in_dim.state.length.1 = stablehlo.broadcast_in_dim %reshape.state.length.1, dims = [0] : (tensor<3xf32>) -> tensor<3x32xf32>
    %constant.f54e7e01.32xf32 = stablehlo.constant dense<[1.0, 0.69783056, 0.48696753, 0.33982083, 0.23713738, 0.16548172, 0.115478195, 0.08058422, 0.056234132, 0.0392419, 0.027384195, 0.01910953, 0.013335214, 0.00930572, 0.006493816, 0.0045315837, 0.0031622776, 0.0022067341, 0.0015399265, 0.0010746078, 0.0007498942, 0.0005232991, 0.0003651741, 0.00025482968, 0.00017782794, 0.00012409377, 8.659643e-05, 6.042964e-05, 4.216965e-05, 2.9427272e-05, 2.053525e-05, 1.4330126e-05]> : tensor<32xf32>
    %broadcast_in_dim.0 = stablehlo.broadcast_in_dim %constant.f54e7e01.32xf32, dims = [1] : (tensor<32xf32>) -> tensor<3x32xf32>
    %multiply.state.length.0 = stablehlo.multiply %broadcast_in_dim.state.length.1, %broadcast_in_dim.0 : tensor<3x32xf32>
    %cosine.state.length.0 = stablehlo.cosine %multiply.state.length.0 : tensor<3x32xf32>
    %sine.state.length.0 = stablehlo.sine %multiply.state.length.0 : tensor<3x32xf32>
    %slice.weights.layers.0.self_attn.k_proj.0 = stablehlo.slice %transpose.weights.layers.0.self_attn.k_proj.0 [0:1, 0:3, 0:32] : (tensor<1x3x64xf32>) -> tensor<1x3x32xf32>
    %slice.weights.layers.0.self_attn.k_proj.1 = stablehlo.slice %transpose.weights.layers.0.self_attn.k_proj.0 [0:1, 0:3, 32:64] : (tensor<1x3x64xf32>) -> tensor<1x3x32xf32>
    %broadcast_in_dim.state.length.2 = stablehlo.broadcast_in_dim %cosine.state.length.0, dims = [1, 2] : (tensor<3x32xf32>) -> tensor<1x3x32xf32>
    %multiply.state.length.1 = stablehlo.multiply %slice.weights.layers.0.self_attn.k_proj.0, %broadcast_in_dim.state.length.2 : tensor<1x3x32xf32>
    %broadcast_in_dim.state.length.3 = stablehlo.broadcast_in_dim %sine.state.length.0, dims = [1, 2] : (tensor<3x32xf32>) -> tensor<1x3x32xf32>
    %multiply.state.length.2 = stablehlo.multiply %slice.weights.layers.0.self_attn.k_proj.1, %broadcast_in_dim.state.length.3 : tensor<1x3x32xf32>
    %subtract.state.length.0 = stablehlo.subtract %multiply.state.length.1, %multiply.state.length.2 : tensor<1x3x32xf32>
    %multiply.state.length.3 = stablehlo.multiply %slice.weights.layers.0.self_attn.k_proj.1, %broadcast_in_dim.state.length.2 : tensor<1x3x32xf32>
    %multiply.state.length.4 = stablehlo.multiply %slice.weights.layers.0.self_attn.k_proj.0, %broadcast_in_dim.state.length.3 : tensor<1x3x32xf32>
    %add.state.length.1 = stablehlo.add %multiply.state.length.3, %multiply.state.length.4 : tensor<1x3x32xf32>
    %concatenate.state.length.0 = stablehlo.concatenate %subtract.state.length.0, %add.state.length.1, dim = 2 : (tensor<1x3x32xf32>, tensor<1x3x32xf32>) -> tensor<1x3x64xf32>
    %reshape.state.length.2 = stablehlo.reshape %concatenate.state.length.0 : (tensor<1x3x64xf32>) -> tensor<1x1x3x64xf32>
    %reshape.weights.layers.0.self_attn.v_proj.1 = stablehlo.reshape %transpose.weights.layers.0.self_attn.v_proj.0 : (tensor<1x3x64xf32>) -> tensor<1x1x3x64xf32>
    %concatenate.state.length.1 = stablehlo.concatenate %reshape.state.length.2, %reshape.weights.layers.0.self_attn.v_proj.1, dim = 0 : (tensor<1x1x3x64xf32>, tensor<1x1x3x64xf32>) -> tensor<2x1x3x64xf32>
    %constant.0.i64 = stablehlo.constant dense<0> : tensor<i64>
    %compare.state.length.0 = stablehlo.compare LT, %state.length, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %constant.12.i64 = stablehlo.constant dense<12> : tensor<i64>
    %add_12.state.length.0 = stablehlo.add %state.length, %constant.12.i64 : tensor<i64>
    %maximum_0.state.length.0 = stablehlo.maximum %add_12.state.length.0, %constant.0.i64 : tensor<i64>
    %select.state.length.0 = stablehlo.select %compare.state.length.0, %maximum_0.state.length.0, %state.length : tensor<i1>, tensor<i64>
    %minimum_12.state.length.0 = stablehlo.minimum %select.state.length.0, %constant.12.i64 : tensor<i64>
    %compare.state.length.1 = stablehlo.compare LT, %add_3.state.length.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %add_12.state.length.1 = stablehlo.add %add_3.state.length.0, %constant.12.i64 : tensor<i64>
    %maximum_0.state.length.1 = stablehlo.maximum %add_12.state.length.1, %constant.0.i64 : tensor<i64>
    %select.state.length.1 = stablehlo.select %compare.state.length.1, %maximum_0.state.length.1, %add_3.state.length.0 : tensor<i1>, tensor<i64>
    %minimum_12.state.length.1 = stablehlo.minimum %select.state.length.1, %constant.12.i64 : tensor<i64>
    %subtract.state.length.1 = stablehlo.subtract %minimum_12.state.length.1, %minimum_12.state.length.0 : tensor<i64>
    %maximum_0.state.length.2 = stablehlo.maximum %subtract.state.length.1, %constant.0.i64 : tensor<i64>
    %compare.state.length.2 = stablehlo.compare EQ, %maximum_0.state.length.2, %constant.3.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %compare.tokens.3 = stablehlo.compare NE, %select.tokens.1, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %or.tokens.0 = stablehlo.or %compare.state.length.2, %compare.tokens.3 : tensor<i1>
    %constant.2.i32 = stablehlo.constant dense<2> : tensor<i32>
    %select.tokens.2 = stablehlo.select %or.tokens.0, %select.tokens.1, %constant.2.i32 : tensor<i1>, tensor<i32>
    %dynamic_update_slice.state.caches.0.0 = stablehlo.dynamic_update_slice %state.caches.0, %concatenate.state.length.1, %constant.0.i64, %constant.0.i64, %minimum_12.state.length.0, %constant.0.i64 : (tensor<2x1x12x64xf32>, tensor<2x1x3x64xf32>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<2x1x12x64xf32>
    %slice.weights.layers.0.self_attn.q_proj.0 = stablehlo.slice %transpose.weights.layers.0.self_attn.q_proj.0 [0:2, 0:3, 0:32] : (tensor<2x3x64xf32>) -> tensor<2x3x32xf32>
    %slice.weights.layers.0.self_attn.q_proj.1 = stablehlo.slice %transpose.weights.layers.0.self_attn.q_proj.0 [0:2, 0:3, 32:64] : (tensor<2x3x64xf32>) -> tensor<2x3x32xf32>
    %broadcast_in_dim.state.length.4 = stablehlo.broadcast_in_dim %cosine.state.length.0, dims = [1, 2] : (tensor<3x32xf32>) -> tensor<2x3x32xf32>
    %multiply.weights.layers.0.self_attn.q_proj.0 = stablehlo.multiply %slice.weights.layers.0.self_attn.q_proj.0, %broadcast_in_dim.state.length.4 : tensor<2x3x32xf32>
    %broadcast_in_dim.state.length.5 = stablehlo.broadcast_in_dim %sine.state.length.0, dims = [1, 2] : (tensor<3x32xf32>) -> tensor<2x3x32xf32>
    %multiply.weights.layers.0.self_attn.q_proj.1 = stablehlo.multiply %slice.weights.layers.0.self_attn.q_proj.1, %broadcast_in_dim.state.length.5 : tensor<2x3x32xf32>
    %subtract.weights.layers.0.self_attn.q_proj.0 = stablehlo.subtract %multiply.weights.layers.0.self_attn.q_proj.0, %multiply.weights.layers.0.self_attn.q_proj.1 : tensor<2x3x32xf32>
    %multiply.weights.layers.0.self_attn.q_proj.2 = stablehlo.multiply %slice.weights.layers.0.self_attn.q_proj.1, %broadcast_in_dim.state.length.4 : tensor<2x3x32xf32>
    %multiply.weights.layers.0.self_attn.q_proj.3 = stablehlo.multiply %slice.weights.layers.0.self_attn.q_proj.0, %broadcast_in_dim.state.length.5 : tensor<2x3x32xf32>
    %add.weights.layers.0.self_attn.q_proj.0 = stablehlo.add %multiply.weights.layers.0.self_attn.q_proj.2, %multiply.weights.layers.0.self_attn.q_proj.3 : tensor<2x3x32xf32>
    %concatenate.weights.layers.0.self_attn.q_proj.0 = stablehlo.concatenate %subtract.weights.layers.0.self_attn.q_proj.0, %add.weights.layers.0.self_attn.q_proj.0, dim = 2 : (tensor<2x3x32xf32>, tensor<2x3x32xf32>) -> tensor<2x3x64xf32>
    %case.state.caches.0.0, %case.state.caches.0.1 = "stablehlo.case"(%constant.0.i32) ({
      %convert.state.caches.0.0 = stablehlo.convert %minimum_12.state.length.1 {ferrule.size = {name = "#1", min = 0, max = 12}} : tensor<i64>
      %reshape.shape_0.0 = stablehlo.reshape %constant.0.i64 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.shape_0_0_0_0.0 = stablehlo.concatenate %reshape.shape_0.0, %reshape.shape_0.0, %reshape.shape_0.0, %reshape.shape_0.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %constant.2.i64 = stablehlo.constant dense<2> : tensor<i64>
      %reshape.shape_2.0 = stablehlo.reshape %constant.2.i64 : (tensor<i64>) -> tensor<1xi64>
      %constant.1.i64 = stablehlo.constant dense<1> : tensor<i64>
      %reshape.shape_1.0 = stablehlo.reshape %constant.1.i64 : (tensor<i64>) -> tensor<1xi64>
      %reshape.shape__1.0 = stablehlo.reshape %convert.state.caches.0.0 : (tensor<i64>) -> tensor<1xi64>
      %constant.64.i64 = stablehlo.constant dense<64> : tensor<i64>
      %reshape.shape_64.0 = stablehlo.reshape %constant.64.i64 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.shape_2_1__1_64.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape_1.0, %reshape.shape__1.0, %reshape.shape_64.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %concatenate.shape_1_1_1_1.0 = stablehlo.concatenate %reshape.shape_1.0, %reshape.shape_1.0, %reshape.shape_1.0, %reshape.shape_1.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %real_dynamic_slice.state.caches.0.0 = stablehlo.real_dynamic_slice %dynamic_update_slice.state.caches.0.0, %concatenate.shape_0_0_0_0.0, %concatenate.shape_2_1__1_64.0, %concatenate.shape_1_1_1_1.0 : (tensor<2x1x12x64xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<2x1x?x64xf32>
      %concatenate.shape_2_1_2__1_64.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape_1.0, %reshape.shape_2.0, %reshape.shape__1.0, %reshape.shape_64.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<5xi64>
      %dynamic_broadcast_in_dim.state.caches.0.0 = stablehlo.dynamic_broadcast_in_dim %real_dynamic_slice.state.caches.0.0, %concatenate.shape_2_1_2__1_64.0, dims = [0, 1, 3, 4] {known_nonexpanding_dimensions = array<i64: 0, 1, 2, 3>} : (tensor<2x1x?x64xf32>, tensor<5xi64>) -> tensor<2x1x2x?x64xf32>
      %concatenate.shape_2_2__1_64.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape_2.0, %reshape.shape__1.0, %reshape.shape_64.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %dynamic_reshape.state.caches.0.0 = stablehlo.dynamic_reshape %dynamic_broadcast_in_dim.state.caches.0.0, %concatenate.shape_2_2__1_64.0 : (tensor<2x1x2x?x64xf32>, tensor<4xi64>) -> tensor<2x2x?x64xf32>
      %concatenate.shape_1_2__1_64.0 = stablehlo.concatenate %reshape.shape_1.0, %reshape.shape_2.0, %reshape.shape__1.0, %reshape.shape_64.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %real_dynamic_slice.state.caches.0.1 = stablehlo.real_dynamic_slice %dynamic_reshape.state.caches.0.0, %concatenate.shape_0_0_0_0.0, %concatenate.shape_1_2__1_64.0, %concatenate.shape_1_1_1_1.0 : (tensor<2x2x?x64xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<1x2x?x64xf32>
      %concatenate.shape_2__1_64.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape__1.0, %reshape.shape_64.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xi64>
      %dynamic_reshape.state.caches.0.1 = stablehlo.dynamic_reshape %real_dynamic_slice.state.caches.0.1, %concatenate.shape_2__1_64.0 : (tensor<1x2x?x64xf32>, tensor<3xi64>) -> tensor<2x?x64xf32>
      %concatenate.shape_1_0_0_0.0 = stablehlo.concatenate %reshape.shape_1.0, %reshape.shape_0.0, %reshape.shape_0.0, %reshape.shape_0.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<4xi64>
      %real_dynamic_slice.state.caches.0.2 = stablehlo.real_dynamic_slice %dynamic_reshape.state.caches.0.0, %concatenate.shape_1_0_0_0.0, %concatenate.shape_2_2__1_64.0, %concatenate.shape_1_1_1_1.0 : (tensor<2x2x?x64xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<1x2x?x64xf32>
      %dynamic_reshape.state.caches.0.2 = stablehlo.dynamic_reshape %real_dynamic_slice.state.caches.0.2, %concatenate.shape_2__1_64.0 : (tensor<1x2x?x64xf32>, tensor<3xi64>) -> tensor<2x?x64xf32>
      %dot_general.state.caches.0.0 = stablehlo.dot_general %concatenate.weights.layers.0.self_attn.q_proj.0, %dynamic_reshape.state.caches.0.1, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x64xf32>, tensor<2x?x64xf32>) -> tensor<2x3x?xf32>
      %reshape.shape_3.0 = stablehlo.reshape %constant.3.i64 : (tensor<i64>) -> tensor<1xi64>
      %concatenate.shape_2_3__1.0 = stablehlo.concatenate %reshape.shape_2.0, %reshape.shape_3.0, %reshape.shape__1.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3xi64>
      %constant.8.0.f32 = stablehlo.constant dense<8.0> : tensor<f32>
      %dynamic_broadcast_in_dim.state.caches.0.1 = stablehlo.dynamic_broadcast_in_dim %constant.8.0.f32, %concatenate.shape_2_3__1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<3xi64>) -> tensor<2x3x?xf32>
      %divide.state.caches.0.0 = stablehlo.divide %dot_general.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.1 : tensor<2x3x?xf32>
      %dynamic_iota.state.caches.0.0 = stablehlo.dynamic_iota %reshape.shape__1.0, dim = 0 : (tensor<1xi64>) -> tensor<?xi64>
      %dynamic_broadcast_in_dim.state.caches.0.2 = stablehlo.dynamic_broadcast_in_dim %constant.1.i64, %reshape.shape__1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i64>, tensor<1xi64>) -> tensor<?xi64>
      %multiply.state.caches.0.0 = stablehlo.multiply %dynamic_iota.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.2 : tensor<?xi64>
      %dynamic_broadcast_in_dim.state.caches.0.3 = stablehlo.dynamic_broadcast_in_dim %constant.0.i64, %reshape.shape__1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<i64>, tensor<1xi64>) -> tensor<?xi64>
      %add.state.caches.0.0 = stablehlo.add %multiply.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.3 : tensor<?xi64>
      %concatenate.shape_3__1.0 = stablehlo.concatenate %reshape.shape_3.0, %reshape.shape__1.0, dim = 0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<2xi64>
      %dynamic_broadcast_in_dim.state.caches.0.4 = stablehlo.dynamic_broadcast_in_dim %add.state.caches.0.0, %concatenate.shape_3__1.0, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xi64>, tensor<2xi64>) -> tensor<3x?xi64>
      %dynamic_broadcast_in_dim.state.length.0 = stablehlo.dynamic_broadcast_in_dim %add.state.length.0, %concatenate.shape_3__1.0, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<3xi64>, tensor<2xi64>) -> tensor<3x?xi64>
      %compare.state.caches.0.0 = stablehlo.compare LE, %dynamic_broadcast_in_dim.state.caches.0.4, %dynamic_broadcast_in_dim.state.length.0 : (tensor<3x?xi64>, tensor<3x?xi64>) -> tensor<3x?xi1>
      %dynamic_broadcast_in_dim.state.caches.0.5 = stablehlo.dynamic_broadcast_in_dim %compare.state.caches.0.0, %concatenate.shape_2_3__1.0, dims = [1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1>} : (tensor<3x?xi1>, tensor<3xi64>) -> tensor<2x3x?xi1>
      %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %dynamic_broadcast_in_dim.state.caches.0.6 = stablehlo.dynamic_broadcast_in_dim %constant.0xFF800000.f32, %concatenate.shape_2_3__1.0, dims = [] {known_nonexpanding_dimensions = array<i64>} : (tensor<f32>, tensor<3xi64>) -> tensor<2x3x?xf32>
      %select.state.caches.0.0 = stablehlo.select %dynamic_broadcast_in_dim.state.caches.0.5, %divide.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.6 : tensor<2x3x?xi1>, tensor<2x3x?xf32>
      %compare.state.caches.0.1 = stablehlo.compare GT, %convert.state.caches.0.0, %constant.0.i64 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %compare.tokens.4 = stablehlo.compare NE, %select.tokens.2, %constant.0.i32 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %or.state.caches.0.0 = stablehlo.or %compare.state.caches.0.1, %compare.tokens.4 : tensor<i1>
      %constant.3.i32 = stablehlo.constant dense<3> : tensor<i32>
      %select.state.caches.0.1 = stablehlo.select %or.state.caches.0.0, %select.tokens.2, %constant.3.i32 : tensor<i1>, tensor<i32>
      %reduce.state.caches.0.0 = stablehlo.reduce(%select.state.caches.0.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [2] : (tensor<2x3x?xf32>, tensor<f32>) -> tensor<2x3xf32>
      %broadcast_in_dim.state.caches.0.0 = stablehlo.broadcast_in_dim %reduce.state.caches.0.0, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x1xf32>
      %reshape.state.caches.0.0 = stablehlo.reshape %broadcast_in_dim.state.caches.0.0 : (tensor<2x3x1xf32>) -> tensor<2x3xf32>
      %dynamic_broadcast_in_dim.state.caches.0.7 = stablehlo.dynamic_broadcast_in_dim %reshape.state.caches.0.0, %concatenate.shape_2_3__1.0, dims = [0, 1] {known_nonexpanding_dimensions = array<i64: 0, 1>} : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<2x3x?xf32>
      %subtract.state.caches.0.0 = stablehlo.subtract %select.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.7 : tensor<2x3x?xf32>
      %exponential.state.caches.0.0 = stablehlo.exponential %subtract.state.caches.0.0 : tensor<2x3x?xf32>
      %reduce.state.caches.0.1 = stablehlo.reduce(%exponential.state.caches.0.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x3x?xf32>, tensor<f32>) -> tensor<2x3xf32>
      %broadcast_in_dim.state.caches.0.1 = stablehlo.broadcast_in_dim %reduce.state.caches.0.1, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x1xf32>
      %reshape.state.caches.0.1 = stablehlo.reshape %broadcast_in_dim.state.caches.0.1 : (tensor<2x3x1xf32>) -> tensor<2x3xf32>
      %dynamic_broadcast_in_dim.state.caches.0.8 = stablehlo.dynamic_broadcast_in_dim %reshape.state.caches.0.1, %concatenate.shape_2_3__1.0, dims = [0, 1] {known_nonexpanding_dimensions = array<i64: 0, 1>} : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<2x3x?xf32>
      %divide.state.caches.0.1 = stablehlo.divide %exponential.state.caches.0.0, %dynamic_broadcast_in_dim.state.caches.0.8 : tensor<2x3x?xf32>
      %dot_general.state.caches.0.1 = stablehlo.dot_general %divide.state.caches.0.1, %dynamic_reshape.state.caches.0.2, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x?xf32>, tensor<2x?x64xf32>) -> tensor<2x3x64xf32>
      stablehlo.return %dot_general.state.caches.0.1, %select.state.caches.0.1 : tensor<2x3x64xf32>, tensor<i32>
    }) : (tensor<i32>) -> (tensor<2x3x64xf32>, tensor<i32>)
    %transpose.state.caches.0.0 = stablehlo.transpose %case.state.caches.0.0, dims = [1, 0, 2] : (tensor<2x3x64xf32>) -> tensor<3x2x64xf32>
    %reshape.state.caches.0.2 = stablehlo.reshape %transpose.state.caches.0.0 : (tensor<3x2x64xf32>) -> tensor<3x128xf32>
    %dot_general.weights.layers.0.self_attn.o_proj.0 = stablehlo.dot_general %reshape.state.caches.0.2, %weights.layers.0.self_attn.o_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<128x128xf32>) -> tensor<3x128xf32>
    %add.weights.layers.0.self_attn.o_proj.0 = stablehlo.add %gather.tokens.0, %dot_general.weights.layers.0.self_attn.o_proj.0 : tensor<3x128xf32>
    %multiply.weights.layers.0.self_attn.o_proj.0 = stablehlo.multiply %add.weights.layers.0.self_attn.o_proj.0, %add.weights.layers.0.self_attn.o_proj.0 : tensor<3x128xf32>
    %reduce.weights.layers.0.self_attn.o_proj.0 = stablehlo.reduce(%multiply.weights.layers.0.self_attn.o_proj.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x128xf32>, tensor<f32>) -> tensor<3xf32>
    %divide_128.weights.layers.0.self_attn.o_proj.0 = stablehlo.divide %reduce.weights.layers.0.self_attn.o_proj.0, %constant.128.0.3xf32 : tensor<3xf32>
    %add_1_0e-05.weights.layers.0.self_attn.o_proj.0 = stablehlo.add %divide_128.weights.layers.0.self_attn.o_proj.0, %constant.1.0e-05.3xf32 : tensor<3xf32>
    %sqrt.weights.layers.0.self_attn.o_proj.0 = stablehlo.sqrt %add_1_0e-05.weights.layers.0.self_attn.o_proj.0 : tensor<3xf32>
    %broadcast_in_dim.weights.layers.0.self_attn.o_proj.0 = stablehlo.broadcast_in_dim %sqrt.weights.layers.0.self_attn.o_proj.0, dims = [0] : (tensor<3xf32>) -> tensor<3x1xf32>
    %reshape.weights.layers.0.self_attn.o_proj.0 = stablehlo.reshape %broadcast_in_dim.weights.layers.0.self_attn.o_proj.0 : (tensor<3x1xf32>) -> tensor<3xf32>
    %broadcast_in_dim.weights.layers.0.self_attn.o_proj.1 = stablehlo.broadcast_in_dim %reshape.weights.layers.0.self_attn.o_proj.0, dims = [0] : (tensor<3xf32>) -> tensor<3x128xf32>
    %divide.weights.layers.0.self_attn.o_proj.0 = stablehlo.divide %add.weights.layers.0.self_attn.o_proj.0, %broadcast_in_dim.weights.layers.0.self_attn.o_proj.1 : tensor<3x128xf32>
    %broadcast_in_dim.weights.layers.0.post_attention_layernorm.0 = stablehlo.broadcast_in_dim %weights.layers.0.post_attention_layernorm, dims = [1] : (tensor<128xf32>) -> tensor<3x128xf32>
    %multiply.weights.layers.0.post_attention_layernorm.0 = stablehlo.multiply %divide.weights.layers.0.self_attn.o_proj.0, %broadcast_in_dim.weights.layers.0.post_attention_layernorm.0 : tensor<3x128xf32>
    %dot_general.weights.layers.0.mlp.gate_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.post_attention_layernorm.0, %weights.layers.0.mlp.gate_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<128x128xf32>) -> tensor<3x128xf32>
    %dot_general.weights.layers.0.mlp.up_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.post_attention_layernorm.0, %weights.layers.0.mlp.up_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<128x128xf32>) -> tensor<3x128xf32>
    %negate.weights.layers.0.mlp.gate_proj.0 = stablehlo.negate %dot_general.weights.layers.0.mlp.gate_proj.0 : tensor<3x128xf32>
    %exponential.weights.layers.0.mlp.gate_proj.0 = stablehlo.exponential %negate.weights.layers.0.mlp.gate_proj.0 : tensor<3x128xf32>
    %constant.1.0.3x128xf32 = stablehlo.constant dense<1.0> : tensor<3x128xf32>
    %add_1.weights.layers.0.mlp.gate_proj.0 = stablehlo.add %constant.1.0.3x128xf32, %exponential.weights.layers.0.mlp.gate_proj.0 : tensor<3x128xf32>
    %divide.weights.layers.0.mlp.gate_proj.0 = stablehlo.divide %dot_general.weights.layers.0.mlp.gate_proj.0, %add_1.weights.layers.0.mlp.gate_proj.0 : tensor<3x128xf32>
    %multiply.weights.layers.0.mlp.up_proj.0 = stablehlo.multiply %divide.weights.layers.0.mlp.gate_proj.0, %dot_general.weights.layers.0.mlp.up_proj.0 : tensor<3x128xf32>
    %dot_general.weights.layers.0.mlp.down_proj.0 = stablehlo.dot_general %multiply.weights.layers.0.mlp.up_proj.0, %weights.layers.0.mlp.down_proj, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<3x128xf32>, tensor<128x128xf32>) -> tensor<3x128xf32>
    %add.weights.layers.0.mlp.down_proj.0 = stablehlo.add %add.weights.layers.0.self_attn.o_proj.0, %dot_general.weights.layers.0.mlp.down_proj.0 : tensor<3x128xf32>
    %multiply.weights.layers.0.mlp.down_proj.0 = stablehlo.multiply %add.weights.layers.0.mlp.down_proj.0, %add.weights.layers.0.mlp.down_proj.0 : tensor<3x128xf32>
    %reduce.weights.layers.0.mlp.down_proj.0 = stablehlo.reduce(%multiply.weights.layers.0.mlp.down_proj.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<3x128xf32>, tensor<f32>) -> tensor<3xf32>
    %divide_128.weights.layers.0.mlp.down_proj.0 = stablehlo.divide %reduce.weights.layers.0.mlp.down_proj.0, %constant.128.0.3xf32 : tensor<3xf32>
    %add_1_0e-05.weights.layers.0.mlp.down_proj.0 = stablehlo.add %divide_128.weights.layers.0.mlp.down_proj.0, %constant.1.0e-05.3xf32 : tensor<3xf32>
    %sqrt.weights.layers.0.mlp.down_proj.0 = stablehlo.sqrt %add_1_0e-05.weights.layers.0.mlp.down_proj.0 : tensor<3xf32>
    %broadcast_in_dim.weights.layers.0.mlp.down_proj.0 = stablehlo.broadcast_in_dim %sqrt.weights.layers.0.mlp.down_proj.0, dims = [0] : (tensor<3xf32>) -> tensor<3x1xf32>
    %reshape.weights.layers.0.mlp.down_proj.0 = stablehlo.reshape %broadcast_in_dim.weights.layers.0.mlp.down_proj.0 : (tensor<3x1xf32>) -> tensor<3xf32>
    %broadcast_in_dim.weights.layers.0.mlp.down_proj.1 = stablehlo.broadcast_in_dim %reshape.weights.layers.0.mlp.down_proj.0, dims = [0] : (tensor<3xf32>) -> tensor<3x128xf32>
    %divide.weights.layers.0.mlp.down_proj.0 = stablehlo.divide %add.weights.layers.0.mlp.down_proj.0, %broadcast_in_dim.weights.layers.0.mlp.down_proj.1 : tensor<3x128xf32>
    %broadcast_in_dim.weights.norm.0 = stablehlo.broadcast_in_dim %weights.norm, dims = [1] : (tensor<128xf32>) -> tensor<3x128xf32>
    %multiply.weights.norm.0 = stablehlo.multiply %divide.weights.layers.0.mlp.down_proj.0, %broadcast_in_dim.weights.norm.0 : tensor<3x128xf32>
    %slice.weights.norm.0 = stablehlo.slice %multiply.weights.norm.0 [2:3, 0:128] : (tensor<3x128xf32>) -> tensor<1x128xf32>
    %reshape.weights.norm.0 = stablehlo.reshape %slice.weights.norm.0 : (tensor<1x128xf32>) -> tensor<128xf32>
    %dot_general.weights.words.0 = stablehlo.dot_general %reshape.weights.norm.0, %weights.words, contracting_dims = [0] x [1], precision = [HIGHEST, HIGHEST] : (tensor<128xf32>, tensor<50x128xf32>) -> tensor<50xf32>
    return %dynamic_update_slice.state.caches.0.0, %add_3.state.length.0, %dot_general.weights.words.0, %case.state.caches.0.1 : tensor<2x1x12x64xf32>, tensor<i64>, tensor<50xf32>, tensor<i32>
  }
}
