cudasmoke_library(report
  SOURCES devices.cpp findings.cpp junit.cpp libraries.cpp markdown.cpp metrics.cpp page.cpp
          phrases.cpp redact.cpp text.cpp frameworks.cpp workplace.cpp
  USES cudasmoke_core)
