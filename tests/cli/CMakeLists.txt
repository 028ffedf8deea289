# The built programs, end to end, on the fake libraries.

add_executable(cublas-user cublas_user.cpp)
add_dependencies(cublas-user fakes)
target_link_options(cublas-user PRIVATE LINKER:--enable-new-dtags,--allow-shlib-undefined
                    LINKER:--no-as-needed $<TARGET_FILE:fake_cublas>)
set_target_properties(cublas-user PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH "$ORIGIN/../lib")

cudasmoke_self_test(cli
  SOURCES breakage_test.cpp fixes_test.cpp interface_test.cpp nvcc_test.cpp stages_test.cpp
          targets_test.cpp
  USES cudasmoke_test_support)
add_dependencies(test-cli cublas-user cudasmoke-test-device cudasmoke-test-matmul
                 cudasmoke-test-conv)
