set(sample "${CMAKE_CURRENT_BINARY_DIR}/sample.fatbin")
add_custom_command(OUTPUT "${sample}" DEPENDS sample.cu
  COMMAND "${CUDASMOKE_NVCC}" -fatbin -arch=sm_75 -allow-unsupported-compiler -o "${sample}"
          "${CMAKE_CURRENT_SOURCE_DIR}/sample.cu")

cudasmoke_self_test(host
  SOURCES elf_writer.cpp files_test.cpp formats_test.cpp hardware_test.cpp loader_test.cpp
          parsers_test.cpp python_test.cpp real_loader_test.cpp resolve_test.cpp search_test.cpp
          toolchain_test.cpp tree.cpp "${sample}"
  USES cudasmoke_host cudasmoke_process ${CMAKE_DL_LIBS})
target_compile_definitions(test-host PRIVATE SAMPLE_FATBIN="${sample}")
