tfimp_passes(Calibration Calibration)

add_tfimp_library(TFImportCalibration
  Budget.cpp
  Calibrate.cpp
  HostModel.cpp
  MadeUpInputs.cpp
  ModuleCopy.cpp
  Moments.cpp
  Quantized.cpp
  Ranges.cpp
  Ranking.cpp
  Reference.cpp
  Samples.cpp
  Statistics.cpp
  Switches.cpp
  Tuner.cpp

  LINK_LIBS
  TFImportPipelines
  TFImportRunner
  TFImportTarget
  )
