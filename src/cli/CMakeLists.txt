add_executable(cudasmoke arguments.cpp commands.cpp env_command.cpp explain_command.cpp io.cpp
                         load_commands.cpp main.cpp compat_command.cpp diff_command.cpp
                         history_commands.cpp report_command.cpp trace_command.cpp)
target_link_libraries(cudasmoke PRIVATE cudasmoke_check cudasmoke_compare cudasmoke_compat cudasmoke_publish
                                        cudasmoke_trace CLI11::CLI11)
set_source_files_properties(arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                     COMPILE_OPTIONS -O1)

# It must start on the machine that it diagnoses, so it needs only glibc. Its own C++ runtime stays
# hidden from NVIDIA's libraries, and no RPATH leads the check to what the build fetched.
target_link_options(cudasmoke PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
set_target_properties(cudasmoke PROPERTIES SKIP_BUILD_RPATH ON)
