cudasmoke_library(host
  SOURCES account.cpp bytes.cpp distributions.cpp elf.cpp examiner.cpp fatbin.cpp files.cpp
          frameworks.cpp hardware.cpp identity.cpp inspect.cpp layouts.cpp ld_cache.cpp loader.cpp
          packages.cpp parsers.cpp python_parsers.cpp release.cpp resolve.cpp resolver.cpp
          search.cpp search_path.cpp search_roots.cpp symbols.cpp system.cpp toolchain.cpp
          toolkit.cpp
  USES cudasmoke_core)
