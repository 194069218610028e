regressbot_tests(core)
