cudasmoke_library(history
  SOURCES findings.cpp fleet.cpp folder.cpp lock.cpp nightly.cpp node.cpp pages.cpp past.cpp
          peers.cpp replay.cpp run.cpp scanner.cpp setup.cpp skim.cpp store.cpp track.cpp
  USES cudasmoke_core cudasmoke_process)
