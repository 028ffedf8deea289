if(CUDASMOKE_VENDOR_HEADERS)
  cudasmoke_self_test(abi SOURCES abi_test.cpp USES cudasmoke_core)
  target_include_directories(test-abi SYSTEM PRIVATE ${CUDASMOKE_VENDOR_HEADERS})
endif()
