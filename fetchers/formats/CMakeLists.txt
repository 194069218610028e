regressbot_library(formats
  PUBLIC regressbot_core
  PRIVATE LibArchive::LibArchive LibXml2::LibXml2 PkgConfig::re2)
