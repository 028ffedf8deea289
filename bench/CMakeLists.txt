add_executable(cudasmoke-bench main.cpp suite.cpp)
target_include_directories(cudasmoke-bench PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(cudasmoke-bench PRIVATE cudasmoke_check benchmark::benchmark)
# It runs the check through the cudasmoke beside it.
add_dependencies(cudasmoke-bench cudasmoke)
