regressbot_library(cli PUBLIC regressbot_engine regressbot_web PRIVATE CLI11::CLI11 PkgConfig::microhttpd)
