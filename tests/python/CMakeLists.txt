if(CUDASMOKE_FUZZ)
  add_executable(fuzz-python fuzz.cpp "${PROJECT_SOURCE_DIR}/src/host/python_parsers.cpp")
  target_link_libraries(fuzz-python PRIVATE cudasmoke_fuzzed)
  target_include_directories(fuzz-python PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_options(fuzz-python PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-python)
  return()
endif()

# The system's own interpreter: a virtual environment cannot be made of a link to a shim.
find_program(CUDASMOKE_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
execute_process(
  COMMAND "${CUDASMOKE_TEST_PYTHON}" -c "import sys; print('%d.%d' % sys.version_info[:2], end='')"
  OUTPUT_VARIABLE python_release COMMAND_ERROR_IS_FATAL ANY)

# In a wheel, cuDNN finds its parts through a RUNPATH to its own folder.
fake_library(cudnn_beside ../fakes/cudnn.cpp)
set_target_properties(fake_cudnn_beside PROPERTIES
  BUILD_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/fakes")

cudasmoke_library(test_python
  SOURCES fake_environment.cpp ../host/elf_writer.cpp
  USES cudasmoke_test_support)
target_compile_options(cudasmoke_test_python PRIVATE -O0)
target_compile_definitions(cudasmoke_test_python PRIVATE TEST_PYTHON="${CUDASMOKE_TEST_PYTHON}"
                           TEST_PYTHON_SITE="lib/python${python_release}/site-packages")

cudasmoke_self_test(python
  SOURCES environments_test.cpp
  USES cudasmoke_test_python)
