regressbot_tests(config)
