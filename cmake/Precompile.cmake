# Parsing these headers is most of the time of a file-by-file build. A unity build reads them once a batch anyway.
if(CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The last two change predefined macros, so every file must agree on them.
  add_compile_options(-fpch-preprocess -Wpedantic -pthread)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(precompiled PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(precompiled PRIVATE
    <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <set> <span> <stop_token>
    <string> <thread> <unordered_map> <vector> <fmt/core.h> <nlohmann/json.hpp>)
  if(CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
    set_target_properties(precompiled PROPERTIES CXX_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
  endif()
endif()

function(regressbot_precompile target)
  if(TARGET precompiled)
    target_precompile_headers(${target} REUSE_FROM precompiled)
  endif()
endfunction()
