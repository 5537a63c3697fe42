static inline __attribute__((always_inline)) void twice(volatile int* value) {
  *value *= 2; /* @twice */
}
