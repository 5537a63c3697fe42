int smooth(const int *samples) { return (samples[0] + 2 * samples[1] + samples[2]) / 4; }
