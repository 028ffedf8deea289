if(CUDASMOKE_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

if(CUDASMOKE_SELF_TESTS)
  add_subdirectory(host)
  add_subdirectory(diagnose)
endif()
