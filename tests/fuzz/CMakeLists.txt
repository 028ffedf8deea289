include_directories("${PROJECT_SOURCE_DIR}/tests")

# The readers of bytes alone: instrumenting the rest of src/host would only slow the build.
set(readers bytes.cpp elf.cpp fatbin.cpp identity.cpp ld_cache.cpp parsers.cpp symbols.cpp)
list(TRANSFORM readers PREPEND "${PROJECT_SOURCE_DIR}/src/host/")
cudasmoke_library(fuzzed SOURCES entry.cpp ${readers} USES cudasmoke_core)

add_executable(write-seeds seeds.cpp ../host/elf_writer.cpp)
target_link_libraries(write-seeds PRIVATE cudasmoke_core)
add_custom_target(fuzzers DEPENDS write-seeds)

foreach(name elf fatbin ld_cache record text version)
  add_executable(fuzz-${name} ${name}.cpp)
  target_link_libraries(fuzz-${name} PRIVATE cudasmoke_fuzzed)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endforeach()

# Each of these declares its fuzz targets when CUDASMOKE_FUZZ is set.
foreach(folder diagnose python session trace history)
  add_subdirectory(../${folder} ${folder})
endforeach()
