// Included first in every file of the packages: it makes the headers of glibc 2.17 look current.
#pragma once

#include <sys/types.h>

// Macros until glibc 2.28. They would rename the members of Version.
#undef major
#undef minor

// Newer than that glibc's elf.h.
#define EM_RISCV 243
#define DF_1_PIE 0x08000000
