module attributes {ferrule.version = 1} {
  func.func private @erf_07c27fec(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %multiply.arg0.0 = stablehlo.multiply %arg0, %arg0 : tensor<2x3xf32>
    %constant.1.4807193e-08.2x3xf32 = stablehlo.constant dense<1.4807193e-08> : tensor<2x3xf32>
    %multiply_1_4807193e-08.arg0.0 = stablehlo.multiply %constant.1.4807193e-08.2x3xf32, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.-1.6365844e-07.2x3xf32 = stablehlo.constant dense<-1.6365844e-07> : tensor<2x3xf32>
    %add_-1_6365844e-07.arg0.0 = stablehlo.add %multiply_1_4807193e-08.arg0.0, %constant.-1.6365844e-07.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.1 = stablehlo.multiply %add_-1_6365844e-07.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.1.6462114e-06.2x3xf32 = stablehlo.constant dense<1.6462114e-06> : tensor<2x3xf32>
    %add_1_6462114e-06.arg0.0 = stablehlo.add %multiply.arg0.1, %constant.1.6462114e-06.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.2 = stablehlo.multiply %add_1_6462114e-06.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.-1.492565e-05.2x3xf32 = stablehlo.constant dense<-1.492565e-05> : tensor<2x3xf32>
    %add_-1_492565e-05.arg0.0 = stablehlo.add %multiply.arg0.2, %constant.-1.492565e-05.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.3 = stablehlo.multiply %add_-1_492565e-05.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.0.000120553326.2x3xf32 = stablehlo.constant dense<0.000120553326> : tensor<2x3xf32>
    %add_0_000120553326.arg0.0 = stablehlo.add %multiply.arg0.3, %constant.0.000120553326.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.4 = stablehlo.multiply %add_0_000120553326.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.-0.0008548327.2x3xf32 = stablehlo.constant dense<-0.0008548327> : tensor<2x3xf32>
    %add_-0_0008548327.arg0.0 = stablehlo.add %multiply.arg0.4, %constant.-0.0008548327.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.5 = stablehlo.multiply %add_-0_0008548327.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.0.005223978.2x3xf32 = stablehlo.constant dense<0.005223978> : tensor<2x3xf32>
    %add_0_005223978.arg0.0 = stablehlo.add %multiply.arg0.5, %constant.0.005223978.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.6 = stablehlo.multiply %add_0_005223978.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.-0.026866172.2x3xf32 = stablehlo.constant dense<-0.026866172> : tensor<2x3xf32>
    %add_-0_026866172.arg0.0 = stablehlo.add %multiply.arg0.6, %constant.-0.026866172.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.7 = stablehlo.multiply %add_-0_026866172.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.0.11283792.2x3xf32 = stablehlo.constant dense<0.11283792> : tensor<2x3xf32>
    %add_0_11283792.arg0.0 = stablehlo.add %multiply.arg0.7, %constant.0.11283792.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.8 = stablehlo.multiply %add_0_11283792.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.-0.37612638.2x3xf32 = stablehlo.constant dense<-0.37612638> : tensor<2x3xf32>
    %add_-0_37612638.arg0.0 = stablehlo.add %multiply.arg0.8, %constant.-0.37612638.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.9 = stablehlo.multiply %add_-0_37612638.arg0.0, %multiply.arg0.0 : tensor<2x3xf32>
    %constant.0.12837917.2x3xf32 = stablehlo.constant dense<0.12837917> : tensor<2x3xf32>
    %add_0_12837917.arg0.0 = stablehlo.add %multiply.arg0.9, %constant.0.12837917.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.10 = stablehlo.multiply %arg0, %add_0_12837917.arg0.0 : tensor<2x3xf32>
    %add.arg0.0 = stablehlo.add %arg0, %multiply.arg0.10 : tensor<2x3xf32>
    %abs.arg0.0 = stablehlo.abs %arg0 : tensor<2x3xf32>
    %constant.1.4142135.2x3xf32 = stablehlo.constant dense<1.4142135> : tensor<2x3xf32>
    %multiply_1_4142135.arg0.0 = stablehlo.multiply %abs.arg0.0, %constant.1.4142135.2x3xf32 : tensor<2x3xf32>
    %constant.40.0.2x3xf32 = stablehlo.constant dense<40.0> : tensor<2x3xf32>
    %minimum_40.arg0.0 = stablehlo.minimum %multiply_1_4142135.arg0.0, %constant.40.0.2x3xf32 : tensor<2x3xf32>
    %constant.4.0.2x3xf32 = stablehlo.constant dense<4.0> : tensor<2x3xf32>
    %subtract_4.arg0.0 = stablehlo.subtract %minimum_40.arg0.0, %constant.4.0.2x3xf32 : tensor<2x3xf32>
    %add_4.arg0.0 = stablehlo.add %minimum_40.arg0.0, %constant.4.0.2x3xf32 : tensor<2x3xf32>
    %divide.arg0.0 = stablehlo.divide %subtract_4.arg0.0, %add_4.arg0.0 : tensor<2x3xf32>
    %constant.-7.277517e-05.2x3xf32 = stablehlo.constant dense<-7.277517e-05> : tensor<2x3xf32>
    %multiply_-7_277517e-05.arg0.0 = stablehlo.multiply %constant.-7.277517e-05.2x3xf32, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-6.30871e-05.2x3xf32 = stablehlo.constant dense<-6.30871e-05> : tensor<2x3xf32>
    %add_-6_30871e-05.arg0.0 = stablehlo.add %multiply_-7_277517e-05.arg0.0, %constant.-6.30871e-05.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.11 = stablehlo.multiply %add_-6_30871e-05.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.0006911064.2x3xf32 = stablehlo.constant dense<0.0006911064> : tensor<2x3xf32>
    %add_0_0006911064.arg0.0 = stablehlo.add %multiply.arg0.11, %constant.0.0006911064.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.12 = stablehlo.multiply %add_0_0006911064.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.0003042096.2x3xf32 = stablehlo.constant dense<-0.0003042096> : tensor<2x3xf32>
    %add_-0_0003042096.arg0.0 = stablehlo.add %multiply.arg0.12, %constant.-0.0003042096.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.13 = stablehlo.multiply %add_-0_0003042096.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.005004058.2x3xf32 = stablehlo.constant dense<-0.005004058> : tensor<2x3xf32>
    %add_-0_005004058.arg0.0 = stablehlo.add %multiply.arg0.13, %constant.-0.005004058.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.14 = stablehlo.multiply %add_-0_005004058.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.017940944.2x3xf32 = stablehlo.constant dense<0.017940944> : tensor<2x3xf32>
    %add_0_017940944.arg0.0 = stablehlo.add %multiply.arg0.14, %constant.0.017940944.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.15 = stablehlo.multiply %add_0_017940944.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.032196973.2x3xf32 = stablehlo.constant dense<-0.032196973> : tensor<2x3xf32>
    %add_-0_032196973.arg0.0 = stablehlo.add %multiply.arg0.15, %constant.-0.032196973.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.16 = stablehlo.multiply %add_-0_032196973.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.028599866.2x3xf32 = stablehlo.constant dense<0.028599866> : tensor<2x3xf32>
    %add_0_028599866.arg0.0 = stablehlo.add %multiply.arg0.16, %constant.0.028599866.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.17 = stablehlo.multiply %add_0_028599866.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.013999537.2x3xf32 = stablehlo.constant dense<0.013999537> : tensor<2x3xf32>
    %add_0_013999537.arg0.0 = stablehlo.add %multiply.arg0.17, %constant.0.013999537.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.18 = stablehlo.multiply %add_0_013999537.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.-0.09670346.2x3xf32 = stablehlo.constant dense<-0.09670346> : tensor<2x3xf32>
    %add_-0_09670346.arg0.0 = stablehlo.add %multiply.arg0.18, %constant.-0.09670346.2x3xf32 : tensor<2x3xf32>
    %multiply.arg0.19 = stablehlo.multiply %add_-0_09670346.arg0.0, %divide.arg0.0 : tensor<2x3xf32>
    %constant.0.4720532.2x3xf32 = stablehlo.constant dense<0.4720532> : tensor<2x3xf32>
    %add_0_4720532.arg0.0 = stablehlo.add %multiply.arg0.19, %constant.0.4720532.2x3xf32 : tensor<2x3xf32>
    %constant.1.0.2x3xf32 = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %add_1.arg0.0 = stablehlo.add %constant.1.0.2x3xf32, %minimum_40.arg0.0 : tensor<2x3xf32>
    %divide.arg0.1 = stablehlo.divide %add_0_4720532.arg0.0, %add_1.arg0.0 : tensor<2x3xf32>
    %multiply.arg0.20 = stablehlo.multiply %arg0, %arg0 : tensor<2x3xf32>
    %negate.arg0.0 = stablehlo.negate %multiply.arg0.20 : tensor<2x3xf32>
    %exponential.arg0.0 = stablehlo.exponential %negate.arg0.0 : tensor<2x3xf32>
    %multiply.arg0.21 = stablehlo.multiply %divide.arg0.1, %exponential.arg0.0 : tensor<2x3xf32>
    %constant.2.0.2x3xf32 = stablehlo.constant dense<2.0> : tensor<2x3xf32>
    %multiply_2.arg0.0 = stablehlo.multiply %constant.2.0.2x3xf32, %multiply.arg0.21 : tensor<2x3xf32>
    %subtract_1.arg0.0 = stablehlo.subtract %constant.1.0.2x3xf32, %multiply_2.arg0.0 : tensor<2x3xf32>
    %abs.arg0.1 = stablehlo.abs %arg0 : tensor<2x3xf32>
    %compare.arg0.0 = stablehlo.compare LT, %abs.arg0.1, %constant.1.0.2x3xf32 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %bitcast_convert.arg0.0 = stablehlo.bitcast_convert %subtract_1.arg0.0 : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %constant.0.2x3xi32 = stablehlo.constant dense<0> : tensor<2x3xi32>
    %compare.arg0.1 = stablehlo.compare LT, %bitcast_convert.arg0.0, %constant.0.2x3xi32 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %bitcast_convert.arg0.1 = stablehlo.bitcast_convert %arg0 : (tensor<2x3xf32>) -> tensor<2x3xi32>
    %compare.arg0.2 = stablehlo.compare LT, %bitcast_convert.arg0.1, %constant.0.2x3xi32 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %compare.arg0.3 = stablehlo.compare EQ, %compare.arg0.1, %compare.arg0.2 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %negate.arg0.1 = stablehlo.negate %subtract_1.arg0.0 : tensor<2x3xf32>
    %select.arg0.0 = stablehlo.select %compare.arg0.3, %subtract_1.arg0.0, %negate.arg0.1 : tensor<2x3xi1>, tensor<2x3xf32>
    %select.arg0.1 = stablehlo.select %compare.arg0.0, %add.arg0.0, %select.arg0.0 : tensor<2x3xi1>, tensor<2x3xf32>
    return %select.arg0.1 : tensor<2x3xf32>
  }
  func.func @main(
    %x: tensor<2x3xf32> {ferrule.name = "x"}
  ) -> (
    tensor<2x3xf32> {ferrule.name = "result"}
  ) {
    %erf.x.0 = stablehlo.composite "ferrule.erf" %x {decomposition = @erf_07c27fec} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    return %erf.x.0 : tensor<2x3xf32>
  }
}
