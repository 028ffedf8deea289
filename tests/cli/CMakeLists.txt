# The built programs, end to end, on the fake libraries.

add_library(cublas_42 SHARED ../fakes/cublas.cpp)
target_link_libraries(cublas_42 PRIVATE fake_machine)
set_target_properties(cublas_42 PROPERTIES OUTPUT_NAME cublas SOVERSION 42)
add_executable(cublas-user cublas_user.cpp)
target_link_libraries(cublas-user PRIVATE cublas_42)
target_link_options(cublas-user PRIVATE LINKER:--enable-new-dtags LINKER:--allow-shlib-undefined)
set_target_properties(cublas-user PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH "$ORIGIN/../lib")

cudasmoke_self_test(cli
  SOURCES breakage_test.cpp fixes_test.cpp interface_test.cpp stages_test.cpp
  USES cudasmoke_test_support)
add_dependencies(test-cli cublas-user cudasmoke-test-device cudasmoke-test-matmul
                 cudasmoke-test-conv)
