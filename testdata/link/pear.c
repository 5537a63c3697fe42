__attribute__((used, section("meta"), aligned(8))) static const char pear[16] = "pear";
