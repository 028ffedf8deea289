cudasmoke_library(gpu
  SOURCES backend.cpp cupti.cpp devices.cpp library.cpp session.cpp
  USES cudasmoke_core Threads::Threads ${CMAKE_DL_LIBS})
