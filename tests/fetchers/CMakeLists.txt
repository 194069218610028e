regressbot_tests(fetchers regressbot_fetchers LibArchive::LibArchive OpenSSL::Crypto)
add_dependencies(test_fetchers regressbot)
target_compile_definitions(test_fetchers PRIVATE BUILT_PROGRAM="$<TARGET_FILE:regressbot>")
