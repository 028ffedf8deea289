cudasmoke_library(process
  SOURCES channel.cpp child.cpp descriptor.cpp find_program.cpp identity.cpp interrupt.cpp
          temporary_folder.cpp
  USES cudasmoke_core Threads::Threads)
