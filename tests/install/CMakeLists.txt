# What plain `ctest` runs: the three stages in order, then the timings.

set(earlier "")
function(install_test name)
  add_test(NAME install.${name} COMMAND ${ARGN})
  # DEPENDS orders the tests but, unlike a fixture, lets each one run and say what blocks it.
  set_tests_properties(install.${name} PROPERTIES LABELS install RUN_SERIAL ON TIMEOUT 600
                                                  DEPENDS "${earlier}")
  set(earlier install.${name} PARENT_SCOPE)
endfunction()

function(stage_program stage test_name)
  add_executable(cudasmoke-test-${stage} stage_test.cpp)
  target_compile_definitions(cudasmoke-test-${stage}
    PRIVATE CUDASMOKE_STAGE="${stage}" CUDASMOKE_TEST_NAME=${test_name})
  target_compile_options(cudasmoke-test-${stage} PRIVATE -O0)
  target_link_libraries(cudasmoke-test-${stage}
    PRIVATE cudasmoke_check cudasmoke_report GTest::gtest_main)
  add_dependencies(cudasmoke-test-${stage} cudasmoke)
endfunction()

stage_program(device DriverAndRuntimeRunAKernel)
stage_program(matmul CublasMultipliesOnTheGpu)
stage_program(conv CudnnConvolvesOnTheGpu)
install_test(device cudasmoke-test-device)
install_test(matmul cudasmoke-test-matmul)
install_test(conv cudasmoke-test-conv)
install_test(timings cudasmoke-bench --benchmark_min_time=0.05
  "--benchmark_filter=^(launch|memory\\.copy|memory\\.memcpy|gemm\\.fp32|conv\\.5x5)")
# A sound install whose driver is too old for our own kernels: our limit, not its fault.
set_tests_properties(install.timings PROPERTIES SKIP_RETURN_CODE 3)

configure_file("${PROJECT_SOURCE_DIR}/cmake/explain_failure.cmake" "${PROJECT_BINARY_DIR}" COPYONLY)
file(WRITE "${PROJECT_BINARY_DIR}/CTestCustom.cmake"
  "set(CTEST_CUSTOM_POST_TEST [['${CMAKE_COMMAND}' -P '${PROJECT_BINARY_DIR}/explain_failure.cmake']])\n")
