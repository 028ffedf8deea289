# For scripts/test-deploy and scripts/test-packages.
add_executable(stage-fakes stage_fakes.cpp)
target_compile_options(stage-fakes PRIVATE -O0)
target_link_libraries(stage-fakes PRIVATE cudasmoke_test_support GTest::gmock)
