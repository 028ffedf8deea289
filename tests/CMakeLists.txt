if(CUDASMOKE_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

add_subdirectory(install)

if(CUDASMOKE_SELF_TESTS)
  add_subdirectory(fakes)
  add_subdirectory(support)
  add_subdirectory(cli)
  add_subdirectory(host)
  add_subdirectory(diagnose)
endif()
