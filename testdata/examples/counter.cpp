inline int& next_id() {
  static int id;
  return id;
}

__attribute__((visibility("default"))) int NAME() { return ++next_id(); }
