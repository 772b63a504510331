module attributes {ferrule.version = 1} {
  func.func private @accumulator_cast_fabc38cb(%arg0: tensor<2xf16>) -> tensor<2xf32> {
    %convert.arg0.0 = stablehlo.convert %arg0 : (tensor<2xf16>) -> tensor<2xf32>
    return %convert.arg0.0 : tensor<2xf32>
  }
  func.func private @accumulator_cast_fcd19f80(%arg0: tensor<f32>) -> tensor<f16> {
    %convert.arg0.0 = stablehlo.convert %arg0 : (tensor<f32>) -> tensor<f16>
    return %convert.arg0.0 : tensor<f16>
  }
  func.func @main(
    %h: tensor<2xf16> {ferrule.name = "h"}
  ) -> (
    tensor<f16> {ferrule.name = "result"}
  ) {
    %accumulator_cast.h.0 = stablehlo.composite "ferrule.accumulator_cast" %h {composite_attributes = {dtype = {dtype = "float32"}}, decomposition = @accumulator_cast_fabc38cb} : (tensor<2xf16>) -> tensor<2xf32>
    %multiply.h.0 = stablehlo.multiply %accumulator_cast.h.0, %accumulator_cast.h.0 : tensor<2xf32>
    %dot_general.h.0 = stablehlo.dot_general %accumulator_cast.h.0, %multiply.h.0, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
    %accumulator_cast.h.1 = stablehlo.composite "ferrule.accumulator_cast" %dot_general.h.0 {composite_attributes = {dtype = {dtype = "float16"}}, decomposition = @accumulator_cast_fcd19f80} : (tensor<f32>) -> tensor<f16>
    return %accumulator_cast.h.1 : tensor<f16>
  }
}
