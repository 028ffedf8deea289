cudasmoke_library(session
  SOURCES blame.cpp compare.cpp findings.cpp kernel_spec.cpp launcher_fixes.cpp launchers.cpp
          parsers.cpp place.cpp proc.cpp process_rules.cpp references.cpp target.cpp view.cpp
  USES cudasmoke_diagnose cudasmoke_host cudasmoke_process)
