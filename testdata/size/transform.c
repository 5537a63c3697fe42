void transform(const int *samples, int *bands) {
#pragma GCC unroll 256
  for (int step = 0; step < 256; ++step) bands[step % 128] += samples[step] * (40503 * step + 7) >> 9;
}
