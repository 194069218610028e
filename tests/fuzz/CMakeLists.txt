# Only the `fuzz` preset, which needs clang, builds these. scripts/fuzz runs them.
if(NOT REGRESSBOT_FUZZ)
  return()
endif()

# regressbot_fuzzer(NAME library) makes the program fuzz_NAME of NAME.cpp.
function(regressbot_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

regressbot_fuzzer(reports regressbot_formats)
regressbot_fuzzer(history regressbot_fetchers)
regressbot_fuzzer(config regressbot_config)
