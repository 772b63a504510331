module attributes {ferrule.version = 1, ferrule.checks = [
  {error = "IndexingError", message = "an index is out of bounds for axis 0 with size 50"}
]} {
  func.func private @normal_cdf_26fb0c19(%arg0: tensor<2x5x64xf32>) -> tensor<2x5x64xf32> {
    %abs.arg0.0 = stablehlo.abs %arg0 : tensor<2x5x64xf32>
    %constant.40.0.2x5x64xf32 = stablehlo.constant dense<40.0> : tensor<2x5x64xf32>
    %minimum_40.arg0.0 = stablehlo.minimum %abs.arg0.0, %constant.40.0.2x5x64xf32 : tensor<2x5x64xf32>
    %constant.4.0.2x5x64xf32 = stablehlo.constant dense<4.0> : tensor<2x5x64xf32>
    %subtract_4.arg0.0 = stablehlo.subtract %minimum_40.arg0.0, %constant.4.0.2x5x64xf32 : tensor<2x5x64xf32>
    %add_4.arg0.0 = stablehlo.add %minimum_40.arg0.0, %constant.4.0.2x5x64xf32 : tensor<2x5x64xf32>
    %divide.arg0.0 = stablehlo.divide %subtract_4.arg0.0, %add_4.arg0.0 : tensor<2x5x64xf32>
    %constant.-7.277517e-05.2x5x64xf32 = stablehlo.constant dense<-7.277517e-05> : tensor<2x5x64xf32>
    %multiply_-7_277517e-05.arg0.0 = stablehlo.multiply %constant.-7.277517e-05.2x5x64xf32, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.-6.30871e-05.2x5x64xf32 = stablehlo.constant dense<-6.30871e-05> : tensor<2x5x64xf32>
    %add_-6_30871e-05.arg0.0 = stablehlo.add %multiply_-7_277517e-05.arg0.0, %constant.-6.30871e-05.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.0 = stablehlo.multiply %add_-6_30871e-05.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.0.0006911064.2x5x64xf32 = stablehlo.constant dense<0.0006911064> : tensor<2x5x64xf32>
    %add_0_0006911064.arg0.0 = stablehlo.add %multiply.arg0.0, %constant.0.0006911064.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.1 = stablehlo.multiply %add_0_0006911064.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.-0.0003042096.2x5x64xf32 = stablehlo.constant dense<-0.0003042096> : tensor<2x5x64xf32>
    %add_-0_0003042096.arg0.0 = stablehlo.add %multiply.arg0.1, %constant.-0.0003042096.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.2 = stablehlo.multiply %add_-0_0003042096.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.-0.005004058.2x5x64xf32 = stablehlo.constant dense<-0.005004058> : tensor<2x5x64xf32>
    %add_-0_005004058.arg0.0 = stablehlo.add %multiply.arg0.2, %constant.-0.005004058.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.3 = stablehlo.multiply %add_-0_005004058.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.0.017940944.2x5x64xf32 = stablehlo.constant dense<0.017940944> : tensor<2x5x64xf32>
    %add_0_017940944.arg0.0 = stablehlo.add %multiply.arg0.3, %constant.0.017940944.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.4 = stablehlo.multiply %add_0_017940944.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.-0.032196973.2x5x64xf32 = stablehlo.constant dense<-0.032196973> : tensor<2x5x64xf32>
    %add_-0_032196973.arg0.0 = stablehlo.add %multiply.arg0.4, %constant.-0.032196973.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.5 = stablehlo.multiply %add_-0_032196973.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.0.028599866.2x5x64xf32 = stablehlo.constant dense<0.028599866> : tensor<2x5x64xf32>
    %add_0_028599866.arg0.0 = stablehlo.add %multiply.arg0.5, %constant.0.028599866.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.6 = stablehlo.multiply %add_0_028599866.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.0.013999537.2x5x64xf32 = stablehlo.constant dense<0.013999537> : tensor<2x5x64xf32>
    %add_0_013999537.arg0.0 = stablehlo.add %multiply.arg0.6, %constant.0.013999537.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.7 = stablehlo.multiply %add_0_013999537.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.-0.09670346.2x5x64xf32 = stablehlo.constant dense<-0.09670346> : tensor<2x5x64xf32>
    %add_-0_09670346.arg0.0 = stablehlo.add %multiply.arg0.7, %constant.-0.09670346.2x5x64xf32 : tensor<2x5x64xf32>
    %multiply.arg0.8 = stablehlo.multiply %add_-0_09670346.arg0.0, %divide.arg0.0 : tensor<2x5x64xf32>
    %constant.0.4720532.2x5x64xf32 = stablehlo.constant dense<0.4720532> : tensor<2x5x64xf32>
    %add_0_4720532.arg0.0 = stablehlo.add %multiply.arg0.8, %constant.0.4720532.2x5x64xf32 : tensor<2x5x64xf32>
    %constant.1.0.2x5x64xf32 = stablehlo.constant dense<1.0> : tensor<2x5x64xf32>
    %add_1.arg0.0 = stablehlo.add %constant.1.0.2x5x64xf32, %minimum_40.arg0.0 : tensor<2x5x64xf32>
    %divide.arg0.1 = stablehlo.divide %add_0_4720532.arg0.0, %add_1.arg0.0 : tensor<2x5x64xf32>
    %bitcast_convert.arg0.0 = stablehlo.bitcast_convert %minimum_40.arg0.0 : (tensor<2x5x64xf32>) -> tensor<2x5x64xi32>
    %constant.-4096.2x5x64xi32 = stablehlo.constant dense<-4096> : tensor<2x5x64xi32>
    %and_-4096.arg0.0 = stablehlo.and %bitcast_convert.arg0.0, %constant.-4096.2x5x64xi32 : tensor<2x5x64xi32>
    %bitcast_convert.arg0.1 = stablehlo.bitcast_convert %and_-4096.arg0.0 : (tensor<2x5x64xi32>) -> tensor<2x5x64xf32>
    %multiply.arg0.9 = stablehlo.multiply %bitcast_convert.arg0.1, %bitcast_convert.arg0.1 : tensor<2x5x64xf32>
    %constant.-0.5.2x5x64xf32 = stablehlo.constant dense<-0.5> : tensor<2x5x64xf32>
    %multiply_-0_5.arg0.0 = stablehlo.multiply %constant.-0.5.2x5x64xf32, %multiply.arg0.9 : tensor<2x5x64xf32>
    %exponential.arg0.0 = stablehlo.exponential %multiply_-0_5.arg0.0 : tensor<2x5x64xf32>
    %subtract.arg0.0 = stablehlo.subtract %minimum_40.arg0.0, %bitcast_convert.arg0.1 : tensor<2x5x64xf32>
    %abs.arg0.1 = stablehlo.abs %subtract.arg0.0 : tensor<2x5x64xf32>
    %bitcast_convert.arg0.2 = stablehlo.bitcast_convert %abs.arg0.1 : (tensor<2x5x64xf32>) -> tensor<2x5x64xi32>
    %constant.0.2x5x64xi32 = stablehlo.constant dense<0> : tensor<2x5x64xi32>
    %compare.arg0.0 = stablehlo.compare LT, %bitcast_convert.arg0.2, %constant.0.2x5x64xi32 : (tensor<2x5x64xi32>, tensor<2x5x64xi32>) -> tensor<2x5x64xi1>
    %bitcast_convert.arg0.3 = stablehlo.bitcast_convert %subtract.arg0.0 : (tensor<2x5x64xf32>) -> tensor<2x5x64xi32>
    %compare.arg0.1 = stablehlo.compare LT, %bitcast_convert.arg0.3, %constant.0.2x5x64xi32 : (tensor<2x5x64xi32>, tensor<2x5x64xi32>) -> tensor<2x5x64xi1>
    %compare.arg0.2 = stablehlo.compare EQ, %compare.arg0.0, %compare.arg0.1 : (tensor<2x5x64xi1>, tensor<2x5x64xi1>) -> tensor<2x5x64xi1>
    %negate.arg0.0 = stablehlo.negate %abs.arg0.1 : tensor<2x5x64xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.2, %abs.arg0.1, %negate.arg0.0 : tensor<2x5x64xi1>, tensor<2x5x64xf32>
    %add.arg0.0 = stablehlo.add %minimum_40.arg0.0, %bitcast_convert.arg0.1 : tensor<2x5x64xf32>
    %multiply.arg0.10 = stablehlo.multiply %select.arg0.0, %add.arg0.0 : tensor<2x5x64xf32>
    %multiply_-0_5.arg0.1 = stablehlo.multiply %constant.-0.5.2x5x64xf32, %multiply.arg0.10 : tensor<2x5x64xf32>
    %exponential_minus_one.arg0.0 = stablehlo.exponential_minus_one %multiply_-0_5.arg0.1 : tensor<2x5x64xf32>
    %multiply.arg0.11 = stablehlo.multiply %exponential.arg0.0, %exponential_minus_one.arg0.0 : tensor<2x5x64xf32>
    %add.arg0.1 = stablehlo.add %exponential.arg0.0, %multiply.arg0.11 : tensor<2x5x64xf32>
    %multiply.arg0.12 = stablehlo.multiply %divide.arg0.1, %add.arg0.1 : tensor<2x5x64xf32>
    %constant.0.0.2x5x64xf32 = stablehlo.constant dense<0.0> : tensor<2x5x64xf32>
    %compare.arg0.3 = stablehlo.compare GT, %arg0, %constant.0.0.2x5x64xf32 : (tensor<2x5x64xf32>, tensor<2x5x64xf32>) -> tensor<2x5x64xi1>
    %subtract_1.arg0.0 = stablehlo.subtract %constant.1.0.2x5x64xf32, %multiply.arg0.12 : tensor<2x5x64xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.3, %subtract_1.arg0.0, %multiply.arg0.12 : tensor<2x5x64xi1>, tensor<2x5x64xf32>
    return %select.arg0.1 : tensor<2x5x64xf32>
  }
  func.func @main(
    %p.embeddings.LayerNorm.bias: tensor<64xf32> {ferrule.name = "p.embeddings.LayerNorm.bias"},
    %p.embeddings.LayerNorm.weight: tensor<64xf32> {ferrule.name = "p.embeddings.LayerNorm.weight"},
    %p.embeddings.position_embeddings.weight: tensor<512x64xf32> {ferrule.name = "p.embeddings.position_embeddings.weight"},
    %p.embeddings.token_type_embeddings.weight: tensor<2x64xf32> {ferrule.name = "p.embeddings.token_type_embeddings.weight"},
    %p.embeddings.word_embeddings.weight: tensor<50x64xf32> {ferrule.name = "p.embeddings.word_embeddings.weight"},
    %p.encoder.layer.0.attention.output.LayerNorm.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.output.LayerNorm.bias"},
    %p.encoder.layer.0.attention.output.LayerNorm.weight: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.output.LayerNorm.weight"},
    %p.encoder.layer.0.attention.output.dense.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.output.dense.bias"},
    %p.encoder.layer.0.attention.output.dense.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.attention.output.dense.weight"},
    %p.encoder.layer.0.attention.self.key.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.key.bias"},
    %p.encoder.layer.0.attention.self.key.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.key.weight"},
    %p.encoder.layer.0.attention.self.query.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.query.bias"},
    %p.encoder.layer.0.attention.self.query.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.query.weight"},
    %p.encoder.layer.0.attention.self.value.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.value.bias"},
    %p.encoder.layer.0.attention.self.value.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.attention.self.value.weight"},
    %p.encoder.layer.0.intermediate.dense.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.intermediate.dense.bias"},
    %p.encoder.layer.0.intermediate.dense.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.intermediate.dense.weight"},
    %p.encoder.layer.0.output.LayerNorm.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.output.LayerNorm.bias"},
    %p.encoder.layer.0.output.LayerNorm.weight: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.output.LayerNorm.weight"},
    %p.encoder.layer.0.output.dense.bias: tensor<64xf32> {ferrule.name = "p.encoder.layer.0.output.dense.bias"},
    %p.encoder.layer.0.output.dense.weight: tensor<64x64xf32> {ferrule.name = "p.encoder.layer.0.output.dense.weight"},
    %tokens: tensor<2x5xi32> {ferrule.name = "tokens"},
    %mask: tensor<2x5xi1> {ferrule.name = "mask"}
  ) -> (
    tensor<2x64xf32> {ferrule.name = "result"},
    tensor<i32> {ferrule.name = "status"}
  ) {
    %convert.tokens.0 = stablehlo.convert %tokens : (tensor<2x5xi32>) -> tensor<2x5xi64>
    %constant.0.2x5xi64 = stablehlo.constant dense<0> : tensor<2x5xi64>
    %compare.tokens.0 = stablehlo.compare LT, %convert.tokens.0, %constant.0.2x5xi64 : (tensor<2x5xi64>, tensor<2x5xi64>) -> tensor<2x5xi1>
    %constant.50.2x5xi64 = stablehlo.constant dense<50> : tensor<2x5xi64>
    %add_50.tokens.0 = stablehlo.add %convert.tokens.0, %constant.50.2x5xi64 : tensor<2x5xi64>
    %select.tokens.0 = stablehlo.select %compare.tokens.0, %add_50.tokens.0, %convert.tokens.0 : tensor<2x5xi1>, tensor<2x5xi64>
    %compare.tokens.1 = stablehlo.compare GE, %select.tokens.0, %constant.0.2x5xi64 : (tensor<2x5xi64>, tensor<2x5xi64>) -> tensor<2x5xi1>
    %compare.tokens.2 = stablehlo.compare LT, %select.tokens.0, %constant.50.2x5xi64 : (tensor<2x5xi64>, tensor<2x5xi64>) -> tensor<2x5xi1>
    %and.tokens.0 = stablehlo.and %compare.tokens.1, %compare.tokens.2 : tensor<2x5xi1>
    %constant.true.i1 = stablehlo.constant dense<true> : tensor<i1>
    %reduce.tokens.0 = stablehlo.reduce(%and.tokens.0 init: %constant.true.i1) applies stablehlo.and across dimensions = [0, 1] : (tensor<2x5xi1>, tensor<i1>) -> tensor<i1>
    %constant.0.i32 = stablehlo.constant dense<0> : tensor<i32>
    %constant.1.i32 = stablehlo.constant dense<1> : tensor<i32>
    %select.tokens.1 = stablehlo.select %reduce.tokens.0, %constant.0.i32, %constant.1.i32 : tensor<i1>, tensor<i32>
    %gather.tokens.0 = "stablehlo.gather"(%p.embeddings.word_embeddings.weight, %select.tokens.0) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 64>}> : (tensor<50x64xf32>, tensor<2x5xi64>) -> tensor<2x5x64xf32>
    %slice.p.embeddings.token_type_embeddings.weight.0 = stablehlo.slice %p.embeddings.token_type_embeddings.weight [0:1, 0:64] : (tensor<2x64xf32>) -> tensor<1x64xf32>
    %reshape.p.embeddings.token_type_embeddings.weight.0 = stablehlo.reshape %slice.p.embeddings.token_type_embeddings.weight.0 : (tensor<1x64xf32>) -> tensor<64xf32>
    %broadcast_in_dim.p.embeddings.token_type_embeddings.weight.0 = stablehlo.broadcast_in_dim %reshape.p.embeddings.token_type_embeddings.weight.0, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.embeddings.token_type_embeddings.weight.0 = stablehlo.add %gather.tokens.0, %broadcast_in_dim.p.embeddings.token_type_embeddings.weight.0 : tensor<2x5x64xf32>
    %slice.p.embeddings.position_embeddings.weight.0 = stablehlo.slice %p.embeddings.position_embeddings.weight [0:5, 0:64] : (tensor<512x64xf32>) -> tensor<5x64xf32>
    %broadcast_in_dim.p.embeddings.position_embeddings.weight.0 = stablehlo.broadcast_in_dim %slice.p.embeddings.position_embeddings.weight.0, dims = [1, 2] : (tensor<5x64xf32>) -> tensor<2x5x64xf32>
    %add.p.embeddings.position_embeddings.weight.0 = stablehlo.add %add.p.embeddings.token_type_embeddings.weight.0, %broadcast_in_dim.p.embeddings.position_embeddings.weight.0 : tensor<2x5x64xf32>
    %constant.0.0.f32 = stablehlo.constant dense<0.0> : tensor<f32>
    %reduce.p.embeddings.position_embeddings.weight.0 = stablehlo.reduce(%add.p.embeddings.position_embeddings.weight.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %constant.64.0.2x5xf32 = stablehlo.constant dense<64.0> : tensor<2x5xf32>
    %divide_64.p.embeddings.position_embeddings.weight.0 = stablehlo.divide %reduce.p.embeddings.position_embeddings.weight.0, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %broadcast_in_dim.p.embeddings.position_embeddings.weight.1 = stablehlo.broadcast_in_dim %divide_64.p.embeddings.position_embeddings.weight.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.embeddings.position_embeddings.weight.0 = stablehlo.reshape %broadcast_in_dim.p.embeddings.position_embeddings.weight.1 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.embeddings.position_embeddings.weight.2 = stablehlo.broadcast_in_dim %reshape.p.embeddings.position_embeddings.weight.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %subtract.p.embeddings.position_embeddings.weight.0 = stablehlo.subtract %add.p.embeddings.position_embeddings.weight.0, %broadcast_in_dim.p.embeddings.position_embeddings.weight.2 : tensor<2x5x64xf32>
    %multiply.p.embeddings.position_embeddings.weight.0 = stablehlo.multiply %subtract.p.embeddings.position_embeddings.weight.0, %subtract.p.embeddings.position_embeddings.weight.0 : tensor<2x5x64xf32>
    %reduce.p.embeddings.position_embeddings.weight.1 = stablehlo.reduce(%multiply.p.embeddings.position_embeddings.weight.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %divide_64.p.embeddings.position_embeddings.weight.1 = stablehlo.divide %reduce.p.embeddings.position_embeddings.weight.1, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %constant.1.0e-12.2x5xf32 = stablehlo.constant dense<1.0e-12> : tensor<2x5xf32>
    %add_1_0e-12.p.embeddings.position_embeddings.weight.0 = stablehlo.add %divide_64.p.embeddings.position_embeddings.weight.1, %constant.1.0e-12.2x5xf32 : tensor<2x5xf32>
    %sqrt.p.embeddings.position_embeddings.weight.0 = stablehlo.sqrt %add_1_0e-12.p.embeddings.position_embeddings.weight.0 : tensor<2x5xf32>
    %broadcast_in_dim.p.embeddings.position_embeddings.weight.3 = stablehlo.broadcast_in_dim %sqrt.p.embeddings.position_embeddings.weight.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.embeddings.position_embeddings.weight.1 = stablehlo.reshape %broadcast_in_dim.p.embeddings.position_embeddings.weight.3 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.embeddings.position_embeddings.weight.4 = stablehlo.broadcast_in_dim %reshape.p.embeddings.position_embeddings.weight.1, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %divide.p.embeddings.position_embeddings.weight.0 = stablehlo.divide %subtract.p.embeddings.position_embeddings.weight.0, %broadcast_in_dim.p.embeddings.position_embeddings.weight.4 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.embeddings.LayerNorm.weight.0 = stablehlo.broadcast_in_dim %p.embeddings.LayerNorm.weight, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %multiply.p.embeddings.LayerNorm.weight.0 = stablehlo.multiply %divide.p.embeddings.position_embeddings.weight.0, %broadcast_in_dim.p.embeddings.LayerNorm.weight.0 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.embeddings.LayerNorm.bias.0 = stablehlo.broadcast_in_dim %p.embeddings.LayerNorm.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.embeddings.LayerNorm.bias.0 = stablehlo.add %multiply.p.embeddings.LayerNorm.weight.0, %broadcast_in_dim.p.embeddings.LayerNorm.bias.0 : tensor<2x5x64xf32>
    %dot_general.p.encoder.layer.0.attention.self.query.weight.0 = stablehlo.dot_general %add.p.embeddings.LayerNorm.bias.0, %p.encoder.layer.0.attention.self.query.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.self.query.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.self.query.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.self.query.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.attention.self.query.weight.0, %broadcast_in_dim.p.encoder.layer.0.attention.self.query.bias.0 : tensor<2x5x64xf32>
    %reshape.p.encoder.layer.0.attention.self.query.bias.0 = stablehlo.reshape %add.p.encoder.layer.0.attention.self.query.bias.0 : (tensor<2x5x64xf32>) -> tensor<2x5x2x32xf32>
    %dot_general.p.encoder.layer.0.attention.self.key.weight.0 = stablehlo.dot_general %add.p.embeddings.LayerNorm.bias.0, %p.encoder.layer.0.attention.self.key.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.self.key.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.self.key.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.self.key.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.attention.self.key.weight.0, %broadcast_in_dim.p.encoder.layer.0.attention.self.key.bias.0 : tensor<2x5x64xf32>
    %reshape.p.encoder.layer.0.attention.self.key.bias.0 = stablehlo.reshape %add.p.encoder.layer.0.attention.self.key.bias.0 : (tensor<2x5x64xf32>) -> tensor<2x5x2x32xf32>
    %dot_general.p.encoder.layer.0.attention.self.value.weight.0 = stablehlo.dot_general %add.p.embeddings.LayerNorm.bias.0, %p.encoder.layer.0.attention.self.value.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.self.value.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.self.value.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.self.value.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.attention.self.value.weight.0, %broadcast_in_dim.p.encoder.layer.0.attention.self.value.bias.0 : tensor<2x5x64xf32>
    %reshape.p.encoder.layer.0.attention.self.value.bias.0 = stablehlo.reshape %add.p.encoder.layer.0.attention.self.value.bias.0 : (tensor<2x5x64xf32>) -> tensor<2x5x2x32xf32>
    %dot_general.p.encoder.layer.0.attention.self.key.bias.0 = stablehlo.dot_general %reshape.p.encoder.layer.0.attention.self.query.bias.0, %reshape.p.encoder.layer.0.attention.self.key.bias.0, batching_dims = [0, 2] x [0, 2], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x5x2x32xf32>, tensor<2x5x2x32xf32>) -> tensor<2x2x5x5xf32>
    %constant.0.17677669.2x2x5x5xf32 = stablehlo.constant dense<0.17677669> : tensor<2x2x5x5xf32>
    %multiply_0_17677669.p.encoder.layer.0.attention.self.key.bias.0 = stablehlo.multiply %dot_general.p.encoder.layer.0.attention.self.key.bias.0, %constant.0.17677669.2x2x5x5xf32 : tensor<2x2x5x5xf32>
    %broadcast_in_dim.mask.0 = stablehlo.broadcast_in_dim %mask, dims = [0, 3] : (tensor<2x5xi1>) -> tensor<2x2x5x5xi1>
    %constant.0xFF800000.2x2x5x5xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x2x5x5xf32>
    %select.mask.0 = stablehlo.select %broadcast_in_dim.mask.0, %multiply_0_17677669.p.encoder.layer.0.attention.self.key.bias.0, %constant.0xFF800000.2x2x5x5xf32 : tensor<2x2x5x5xi1>, tensor<2x2x5x5xf32>
    %constant.0xFF800000.f32 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %reduce.mask.0 = stablehlo.reduce(%select.mask.0 init: %constant.0xFF800000.f32) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x5xf32>
    %broadcast_in_dim.mask.1 = stablehlo.broadcast_in_dim %reduce.mask.0, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x1xf32>
    %reshape.mask.0 = stablehlo.reshape %broadcast_in_dim.mask.1 : (tensor<2x2x5x1xf32>) -> tensor<2x2x5xf32>
    %broadcast_in_dim.mask.2 = stablehlo.broadcast_in_dim %reshape.mask.0, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x5xf32>
    %subtract.mask.0 = stablehlo.subtract %select.mask.0, %broadcast_in_dim.mask.2 : tensor<2x2x5x5xf32>
    %exponential.mask.0 = stablehlo.exponential %subtract.mask.0 : tensor<2x2x5x5xf32>
    %reduce.mask.1 = stablehlo.reduce(%exponential.mask.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [3] : (tensor<2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x5xf32>
    %broadcast_in_dim.mask.3 = stablehlo.broadcast_in_dim %reduce.mask.1, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x1xf32>
    %reshape.mask.1 = stablehlo.reshape %broadcast_in_dim.mask.3 : (tensor<2x2x5x1xf32>) -> tensor<2x2x5xf32>
    %broadcast_in_dim.mask.4 = stablehlo.broadcast_in_dim %reshape.mask.1, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x5xf32>
    %divide.mask.0 = stablehlo.divide %exponential.mask.0, %broadcast_in_dim.mask.4 : tensor<2x2x5x5xf32>
    %dot_general.mask.0 = stablehlo.dot_general %divide.mask.0, %reshape.p.encoder.layer.0.attention.self.value.bias.0, batching_dims = [0, 1] x [0, 2], contracting_dims = [3] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x5xf32>, tensor<2x5x2x32xf32>) -> tensor<2x2x5x32xf32>
    %transpose.mask.0 = stablehlo.transpose %dot_general.mask.0, dims = [0, 2, 1, 3] : (tensor<2x2x5x32xf32>) -> tensor<2x5x2x32xf32>
    %reshape.mask.2 = stablehlo.reshape %transpose.mask.0 : (tensor<2x5x2x32xf32>) -> tensor<2x5x64xf32>
    %dot_general.p.encoder.layer.0.attention.output.dense.weight.0 = stablehlo.dot_general %reshape.mask.2, %p.encoder.layer.0.attention.output.dense.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.output.dense.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.attention.output.dense.weight.0, %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.0 : tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.output.dense.bias.1 = stablehlo.add %add.p.embeddings.LayerNorm.bias.0, %add.p.encoder.layer.0.attention.output.dense.bias.0 : tensor<2x5x64xf32>
    %reduce.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.reduce(%add.p.encoder.layer.0.attention.output.dense.bias.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %divide_64.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.divide %reduce.p.encoder.layer.0.attention.output.dense.bias.0, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.1 = stablehlo.broadcast_in_dim %divide_64.p.encoder.layer.0.attention.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.reshape %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.1 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.2 = stablehlo.broadcast_in_dim %reshape.p.encoder.layer.0.attention.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %subtract.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.subtract %add.p.encoder.layer.0.attention.output.dense.bias.1, %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.2 : tensor<2x5x64xf32>
    %multiply.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.multiply %subtract.p.encoder.layer.0.attention.output.dense.bias.0, %subtract.p.encoder.layer.0.attention.output.dense.bias.0 : tensor<2x5x64xf32>
    %reduce.p.encoder.layer.0.attention.output.dense.bias.1 = stablehlo.reduce(%multiply.p.encoder.layer.0.attention.output.dense.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %divide_64.p.encoder.layer.0.attention.output.dense.bias.1 = stablehlo.divide %reduce.p.encoder.layer.0.attention.output.dense.bias.1, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %add_1_0e-12.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.add %divide_64.p.encoder.layer.0.attention.output.dense.bias.1, %constant.1.0e-12.2x5xf32 : tensor<2x5xf32>
    %sqrt.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.sqrt %add_1_0e-12.p.encoder.layer.0.attention.output.dense.bias.0 : tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.3 = stablehlo.broadcast_in_dim %sqrt.p.encoder.layer.0.attention.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.encoder.layer.0.attention.output.dense.bias.1 = stablehlo.reshape %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.3 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.4 = stablehlo.broadcast_in_dim %reshape.p.encoder.layer.0.attention.output.dense.bias.1, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %divide.p.encoder.layer.0.attention.output.dense.bias.0 = stablehlo.divide %subtract.p.encoder.layer.0.attention.output.dense.bias.0, %broadcast_in_dim.p.encoder.layer.0.attention.output.dense.bias.4 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.LayerNorm.weight.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.output.LayerNorm.weight, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %multiply.p.encoder.layer.0.attention.output.LayerNorm.weight.0 = stablehlo.multiply %divide.p.encoder.layer.0.attention.output.dense.bias.0, %broadcast_in_dim.p.encoder.layer.0.attention.output.LayerNorm.weight.0 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.attention.output.LayerNorm.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.attention.output.LayerNorm.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.attention.output.LayerNorm.bias.0 = stablehlo.add %multiply.p.encoder.layer.0.attention.output.LayerNorm.weight.0, %broadcast_in_dim.p.encoder.layer.0.attention.output.LayerNorm.bias.0 : tensor<2x5x64xf32>
    %dot_general.p.encoder.layer.0.intermediate.dense.weight.0 = stablehlo.dot_general %add.p.encoder.layer.0.attention.output.LayerNorm.bias.0, %p.encoder.layer.0.intermediate.dense.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.intermediate.dense.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.intermediate.dense.weight.0, %broadcast_in_dim.p.encoder.layer.0.intermediate.dense.bias.0 : tensor<2x5x64xf32>
    %normal_cdf.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.composite "ferrule.normal_cdf" %add.p.encoder.layer.0.intermediate.dense.bias.0 {decomposition = @normal_cdf_26fb0c19} : (tensor<2x5x64xf32>) -> tensor<2x5x64xf32>
    %constant.0xFF800000.2x5x64xf32 = stablehlo.constant dense<0xFF800000> : tensor<2x5x64xf32>
    %compare.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.compare EQ, %add.p.encoder.layer.0.intermediate.dense.bias.0, %constant.0xFF800000.2x5x64xf32 : (tensor<2x5x64xf32>, tensor<2x5x64xf32>) -> tensor<2x5x64xi1>
    %multiply.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.multiply %add.p.encoder.layer.0.intermediate.dense.bias.0, %normal_cdf.p.encoder.layer.0.intermediate.dense.bias.0 : tensor<2x5x64xf32>
    %constant.0.0.2x5x64xf32 = stablehlo.constant dense<0.0> : tensor<2x5x64xf32>
    %select.p.encoder.layer.0.intermediate.dense.bias.0 = stablehlo.select %compare.p.encoder.layer.0.intermediate.dense.bias.0, %constant.0.0.2x5x64xf32, %multiply.p.encoder.layer.0.intermediate.dense.bias.0 : tensor<2x5x64xi1>, tensor<2x5x64xf32>
    %dot_general.p.encoder.layer.0.output.dense.weight.0 = stablehlo.dot_general %select.p.encoder.layer.0.intermediate.dense.bias.0, %p.encoder.layer.0.output.dense.weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x64xf32>, tensor<64x64xf32>) -> tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.output.dense.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.output.dense.bias.0 = stablehlo.add %dot_general.p.encoder.layer.0.output.dense.weight.0, %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.0 : tensor<2x5x64xf32>
    %add.p.encoder.layer.0.output.dense.bias.1 = stablehlo.add %add.p.encoder.layer.0.attention.output.LayerNorm.bias.0, %add.p.encoder.layer.0.output.dense.bias.0 : tensor<2x5x64xf32>
    %reduce.p.encoder.layer.0.output.dense.bias.0 = stablehlo.reduce(%add.p.encoder.layer.0.output.dense.bias.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %divide_64.p.encoder.layer.0.output.dense.bias.0 = stablehlo.divide %reduce.p.encoder.layer.0.output.dense.bias.0, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.1 = stablehlo.broadcast_in_dim %divide_64.p.encoder.layer.0.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.encoder.layer.0.output.dense.bias.0 = stablehlo.reshape %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.1 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.2 = stablehlo.broadcast_in_dim %reshape.p.encoder.layer.0.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %subtract.p.encoder.layer.0.output.dense.bias.0 = stablehlo.subtract %add.p.encoder.layer.0.output.dense.bias.1, %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.2 : tensor<2x5x64xf32>
    %multiply.p.encoder.layer.0.output.dense.bias.0 = stablehlo.multiply %subtract.p.encoder.layer.0.output.dense.bias.0, %subtract.p.encoder.layer.0.output.dense.bias.0 : tensor<2x5x64xf32>
    %reduce.p.encoder.layer.0.output.dense.bias.1 = stablehlo.reduce(%multiply.p.encoder.layer.0.output.dense.bias.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [2] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x5xf32>
    %divide_64.p.encoder.layer.0.output.dense.bias.1 = stablehlo.divide %reduce.p.encoder.layer.0.output.dense.bias.1, %constant.64.0.2x5xf32 : tensor<2x5xf32>
    %add_1_0e-12.p.encoder.layer.0.output.dense.bias.0 = stablehlo.add %divide_64.p.encoder.layer.0.output.dense.bias.1, %constant.1.0e-12.2x5xf32 : tensor<2x5xf32>
    %sqrt.p.encoder.layer.0.output.dense.bias.0 = stablehlo.sqrt %add_1_0e-12.p.encoder.layer.0.output.dense.bias.0 : tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.3 = stablehlo.broadcast_in_dim %sqrt.p.encoder.layer.0.output.dense.bias.0, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x1xf32>
    %reshape.p.encoder.layer.0.output.dense.bias.1 = stablehlo.reshape %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.3 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.4 = stablehlo.broadcast_in_dim %reshape.p.encoder.layer.0.output.dense.bias.1, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %divide.p.encoder.layer.0.output.dense.bias.0 = stablehlo.divide %subtract.p.encoder.layer.0.output.dense.bias.0, %broadcast_in_dim.p.encoder.layer.0.output.dense.bias.4 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.LayerNorm.weight.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.output.LayerNorm.weight, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %multiply.p.encoder.layer.0.output.LayerNorm.weight.0 = stablehlo.multiply %divide.p.encoder.layer.0.output.dense.bias.0, %broadcast_in_dim.p.encoder.layer.0.output.LayerNorm.weight.0 : tensor<2x5x64xf32>
    %broadcast_in_dim.p.encoder.layer.0.output.LayerNorm.bias.0 = stablehlo.broadcast_in_dim %p.encoder.layer.0.output.LayerNorm.bias, dims = [2] : (tensor<64xf32>) -> tensor<2x5x64xf32>
    %add.p.encoder.layer.0.output.LayerNorm.bias.0 = stablehlo.add %multiply.p.encoder.layer.0.output.LayerNorm.weight.0, %broadcast_in_dim.p.encoder.layer.0.output.LayerNorm.bias.0 : tensor<2x5x64xf32>
    %reshape.mask.3 = stablehlo.reshape %mask : (tensor<2x5xi1>) -> tensor<2x5x1xi1>
    %convert.mask.0 = stablehlo.convert %reshape.mask.3 : (tensor<2x5x1xi1>) -> tensor<2x5x1xf32>
    %reshape.mask.4 = stablehlo.reshape %convert.mask.0 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %broadcast_in_dim.mask.5 = stablehlo.broadcast_in_dim %reshape.mask.4, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x64xf32>
    %multiply.mask.0 = stablehlo.multiply %add.p.encoder.layer.0.output.LayerNorm.bias.0, %broadcast_in_dim.mask.5 : tensor<2x5x64xf32>
    %reduce.mask.2 = stablehlo.reduce(%multiply.mask.0 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x5x64xf32>, tensor<f32>) -> tensor<2x64xf32>
    %multiply.mask.1 = stablehlo.multiply %reduce.mask.2, %reduce.mask.2 : tensor<2x64xf32>
    %reduce.mask.3 = stablehlo.reduce(%multiply.mask.1 init: %constant.0.0.f32) applies stablehlo.add across dimensions = [1] : (tensor<2x64xf32>, tensor<f32>) -> tensor<2xf32>
    %constant.0.0.2xf32 = stablehlo.constant dense<0.0> : tensor<2xf32>
    %compare.mask.0 = stablehlo.compare EQ, %reduce.mask.3, %constant.0.0.2xf32 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %constant.1.0.2xf32 = stablehlo.constant dense<1.0> : tensor<2xf32>
    %select.mask.1 = stablehlo.select %compare.mask.0, %constant.1.0.2xf32, %reduce.mask.3 : tensor<2xi1>, tensor<2xf32>
    %sqrt.mask.0 = stablehlo.sqrt %select.mask.1 : tensor<2xf32>
    %select.mask.2 = stablehlo.select %compare.mask.0, %constant.0.0.2xf32, %sqrt.mask.0 : tensor<2xi1>, tensor<2xf32>
    %broadcast_in_dim.mask.6 = stablehlo.broadcast_in_dim %select.mask.2, dims = [0] : (tensor<2xf32>) -> tensor<2x1xf32>
    %reshape.mask.5 = stablehlo.reshape %broadcast_in_dim.mask.6 : (tensor<2x1xf32>) -> tensor<2xf32>
    %broadcast_in_dim.mask.7 = stablehlo.broadcast_in_dim %reshape.mask.5, dims = [0] : (tensor<2xf32>) -> tensor<2x64xf32>
    %divide.mask.1 = stablehlo.divide %reduce.mask.2, %broadcast_in_dim.mask.7 : tensor<2x64xf32>
    return %divide.mask.1, %select.tokens.1 : tensor<2x64xf32>, tensor<i32>
  }
}
