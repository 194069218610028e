add_subdirectory(engine)
add_subdirectory(web)
add_subdirectory(cli)
