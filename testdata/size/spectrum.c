void transform(const int *samples, int *bands);

int loudest_band(const int *samples) {
  static int bands[128];
  transform(samples, bands);
  return bands[0] > bands[1] ? 0 : 1;
}
