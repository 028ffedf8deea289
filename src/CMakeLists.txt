add_subdirectory(core)
add_subdirectory(host)
add_subdirectory(diagnose)
add_subdirectory(process)
