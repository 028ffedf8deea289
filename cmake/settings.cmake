# Compiler settings, and the functions that the folders declare their targets with.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set_property(GLOBAL PROPERTY TARGET_MESSAGES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# One translation unit a folder compiles the header-only dependencies once, not once a file.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as one translation unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)  # A static library need not wait for those that it uses.

# Designated initialisers leave out fields on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # False alarms inside system headers: GCC 12 in std::string's operator+, GCC 13 in fmt 9's bigint.
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-stringop-overflow)
endif()
if(CUDASMOKE_WERROR)
  add_compile_options(-Werror)
endif()
if(CUDASMOKE_FUZZ)
  add_compile_options(-g -O1 -fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=address,undefined)
endif()

# cudasmoke_library(NAME SOURCES ... USES ...) makes the static library cudasmoke_NAME.
function(cudasmoke_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(cudasmoke_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(cudasmoke_${name} PUBLIC ${ARG_USES})
endfunction()

# cudasmoke_embed(TARGET PATH) links the bytes of, say, page.js into the target. They begin at the
# symbol cudasmoke_page_js, and end at cudasmoke_page_js_end, which is a NUL.
function(cudasmoke_embed target path)
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER "cudasmoke_${name}" symbol)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/embed.cpp.in" "${source}" @ONLY)
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${path}"
                                                     SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}")
endfunction()

# cudasmoke_self_test(NAME SOURCES ... USES ...) makes test-NAME. Only `ctest -C self` runs it, so
# that plain `ctest` is the install check and nothing else.
function(cudasmoke_self_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(test-${name} ${ARG_SOURCES})
  target_compile_options(test-${name} PRIVATE -O0)
  target_include_directories(test-${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(test-${name} PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  add_test(NAME self.${name} COMMAND test-${name} CONFIGURATIONS self)
  set_tests_properties(self.${name} PROPERTIES LABELS self TIMEOUT 900)
endfunction()
