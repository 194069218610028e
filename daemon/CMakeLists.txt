add_subdirectory(engine)
add_subdirectory(web)
add_subdirectory(cli)

add_executable(regressbot main.cpp)
target_link_libraries(regressbot PRIVATE regressbot_cli)
set_target_properties(regressbot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
regressbot_warnings(regressbot)
