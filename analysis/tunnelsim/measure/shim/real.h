#pragma once

#define _GNU_SOURCE
#include <dlfcn.h>

// The C library's own function of this name.
#define REAL(name)                                                                                                     \
    ({                                                                                                                 \
        static __typeof__(name) *real;                                                                                 \
        real ? real : (real = dlsym(RTLD_NEXT, #name));                                                                \
    })

#define SECOND_NS 1000000000L
