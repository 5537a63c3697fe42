__attribute__((used, retain, section("meta"), aligned(8))) static const char apple[8] = "apple";
