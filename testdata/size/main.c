void reset(void);
int smooth(const int *samples);
int loudest_band(const int *samples);

__attribute__((section(".vectors"), used)) static void *const vectors[] = {(void *)0x20001000, reset};
int samples[256];
volatile int level = 1;

__attribute__((noinline)) static void log_noise(void) { level = loudest_band(samples); }

void reset(void) {
  for (;;) {
    level = smooth(samples);
    if (DIAGNOSE) log_noise();
  }
}
