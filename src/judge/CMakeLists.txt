cudasmoke_library(judge
  SOURCES card.cpp health_rules.cpp judge.cpp link_rules.cpp outcome_rules.cpp pages.cpp peaks.cpp
          rating.cpp speed_rules.cpp
  USES cudasmoke_core)
