regressbot_tests(fetchers regressbot_fetchers LibArchive::LibArchive OpenSSL::Crypto)
