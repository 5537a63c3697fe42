#include "pad.h"
static inline __attribute__((always_inline)) void leaf(void) { PAD; /* @leaf */ }
static inline __attribute__((always_inline)) void middle(void) { leaf(); /* @middle */ }
