cudasmoke_library(report
  SOURCES devices.cpp findings.cpp junit.cpp libraries.cpp markdown.cpp metrics.cpp page.cpp
          phrases.cpp redact.cpp text.cpp
  USES cudasmoke_core)
