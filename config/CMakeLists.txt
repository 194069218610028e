regressbot_library(config PUBLIC regressbot_core PRIVATE tomlplusplus::tomlplusplus)
