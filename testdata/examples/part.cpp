struct Order {
#ifdef STAMPED
  long stamp;
#endif
  int total;
};

static Order last;
