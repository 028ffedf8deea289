cudasmoke_library(test_support
  SOURCES fake_install.cpp program.cpp
  USES cudasmoke_process GTest::gtest)
target_include_directories(cudasmoke_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_compile_options(cudasmoke_test_support PRIVATE -O0)
target_compile_definitions(cudasmoke_test_support PUBLIC
  CUDASMOKE_BINARY_DIR="${PROJECT_BINARY_DIR}" CUDASMOKE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(cudasmoke_test_support cudasmoke fakes)
