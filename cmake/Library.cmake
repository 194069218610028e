function(regressbot_warnings target)
  # Designated initialisers leave fields out on purpose, and g++ 12 sees overlaps in std::string that are not there.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-subobject-linkage>
    $<$<BOOL:${REGRESSBOT_WERROR}>:-Werror>)
  if(REGRESSBOT_WERROR AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # When it optimises, g++ 12 takes comparisons of an empty std::optional for reads of its value.
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Wno-error=maybe-uninitialized>)
  endif()
endfunction()

# The .cpp files of the current folder and below, without the folders that have a CMakeLists.txt of their own.
function(regressbot_sources variable)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  file(GLOB other_lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(other IN LISTS other_lists)
    cmake_path(GET other PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# regressbot_library(NAME [PUBLIC libraries...] [PRIVATE libraries...]) makes regressbot_NAME of the current folder.
function(regressbot_library name)
  regressbot_sources(sources)
  add_library(regressbot_${name} STATIC ${sources})
  target_include_directories(regressbot_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(regressbot_${name} ${ARGN})
  regressbot_warnings(regressbot_${name})
endfunction()
