#include "demangle/demangle.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "demangle/name_cache.h"
#include "demangle/swift_built_in.h"
#include "support/input_limits.h"
#include "symbolize/symbol_names.h"

using namespace inspect;

namespace {

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("each scheme is demangled") {
  CHECK(demangle("_ZN4shop4Till4ringEi") == "shop::Till::ring(int)");
  CHECK(demangle("_Z4ringv@@SHOP_1") == "ring()@@SHOP_1");
  CHECK(demangle("?ring@shop@@YAHH@Z") == "shop::ring(int)");
  CHECK(demangle("_RNvCs1234_4shop4ring") == "shop::ring");
  CHECK(demangle("_ZN4shop4ring28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.7") ==
        "shop::ring::{{closure}}");
  CHECK(demangle("_ZN31_$LT$T$u20$as$u20$shop..Pay$GT$3pay17h0123456789abcdefE") == "<T as shop::Pay>::pay");
}

TEST_CASE("other names are left alone") {
  for (const char* name : {"main", "i", "_Z", "_Reset", "_DYNAMIC", "?"}) CHECK_FALSE(demangle(name));
}

TEST_CASE("a symbol is matched with its function") {
  CHECK(is_symbol_for("ring.constprop.0", "ring"));
  CHECK(is_symbol_for("_ZN4shop4TillD2Ev", "~Till"));
  CHECK(is_symbol_for("_ZL3addIiET_S0_", "add<int>"));
  CHECK_FALSE(is_symbol_for("_ZL6ringerv", "ring"));
  CHECK(is_same_function("_ZN4shop4TillC1Ev", "_ZN4shop4TillC2Ev"));
  CHECK_FALSE(is_same_function("_Z5same1i", "_Z5same2i"));
}

TEST_CASE("each tool has its own spelling") {
  const char* name = "_ZZ4ringI3BoxIS0_IiEEEvvENKUliE_clEi.cold";
  CHECK(demangle(name, DemangleStyle::llvm) ==
        "void ring<Box<Box<int>>>()::'lambda'(int)::operator()(int) const (.cold)");
#if __has_include(<libiberty/demangle.h>)
  CHECK(demangle(name, DemangleStyle::gnu) ==
        "ring<Box<Box<int> > >()::{lambda(int)#1}::operator()(int) const [clone .cold]");
  CHECK(demangle("kettle__boil", DemangleStyle::gnat) == "kettle.boil");
  CHECK(demangle("kettle__Oadd__2", DemangleStyle::gnat) == "kettle.\"+\"");
  CHECK(demangle("_D6kettle4boilFiZv", DemangleStyle::dlang) == "kettle.boil(int)");
  CHECK(demangle("_D6kettle4boilFiZv") == "kettle.boil(int)");
  CHECK_FALSE(demangle("_D6kettle4boilFiZv", DemangleStyle::gnu));
  CHECK_FALSE(demangle("_Z4ringv", DemangleStyle::dlang));
  // libiberty would write past the end of its buffer.
  const std::string streams = repeated("aSO__", 100) + "a";
  CHECK(demangle(streams, DemangleStyle::gnat) == "<" + streams + ">");
#endif
}

TEST_CASE("a name that Apple's linker hid is a problem, told once") {
  NameCache names;
  CHECK(names.readable("__hidden#1_") == "__hidden#1_");
  CHECK(names.readable("_hidden#2_") == "_hidden#2_");
  REQUIRE(names.problems().size() == 1);
  CHECK(names.problems()[0].text.find("BCSymbolMaps") != std::string::npos);
}

TEST_CASE("a name nested as deeply as its length allows does not exhaust the stack") {
  CHECK(demangle("_Z1f" + repeated("P", 200) + "i") == "f(int" + repeated("*", 200) + ")");
  for (const size_t room : {size_t{2000}, limits::mangled_name_length - 16}) {
    const auto filled = [&](std::string_view part) { return repeated(part, room / part.size()); };
    CHECK_FALSE(demangle("_Z1f" + filled("P") + "i"));
    CHECK_FALSE(demangle("_ZN" + filled("1a") + "Ev"));
    for (const char* part : {"J", "Z", "N1aI", "DTng", "F", "Tp", "u1aI"})
      CHECK_FALSE(demangle("_Z1fI" + filled(part), DemangleStyle::gnu));
    for (const char* part : {"PA", "V?$a@", "?1?"}) CHECK_FALSE(demangle("?f@@YAX" + filled(part)));
    CHECK_FALSE(demangle("_R" + filled("I")));
    CHECK_FALSE(demangle("_D1aF" + filled("P")));
  }
}

namespace {

/// Each parameter is a pair of the one before.
std::string doubling_itanium(size_t levels) {
  std::string name = "_Z1f1pIiiE";
  for (const char digit : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ").substr(0, levels))
    name += fmt::format("S_IS{0}_S{0}_E", digit);
  return name;
}

/// Each template's second argument refers back to its first.
std::string doubling_msvc(size_t levels) {
  return "?f@@YAX" + repeated("V?$p@", levels) + "Va@@" + repeated("V1@@@", levels) + "@Z";
}

/// Each tuple's second element refers back to its first. `Bn_` is the offset n + 1, in base 62.
std::string doubling_rust(size_t levels) {
  constexpr std::string_view digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string name = "_RIC1f" + repeated("T", levels) + "l";
  for (size_t level = levels; level > 0; --level) name += fmt::format("B{}_E", digits[level + 3]);
  return name + "E";
}

/// Each dictionary's key and value both refer back to the dictionary before it.
std::string doubling_swift(size_t levels) {
  std::string name = "$s1m1SV";
  for (size_t last = 2; last < levels + 2; ++last) {
    const std::string index = last < 26    ? std::string(1, static_cast<char>('A' + last))
                              : last == 26 ? "_"
                                           : fmt::format("{}_", last - 27);
    name += fmt::format("SDyA{0}A{0}G", index);
  }
  return name;
}

/// Each associative array's value refers back to its key. `Qn` is the type that starts n letters earlier, in base 26.
std::string doubling_d(size_t levels) {
  std::string type = "i";
  for (size_t level = 0; level < levels; ++level) {
    const size_t distance = type.size();
    type =
        fmt::format("H{}Q{}{}", type, static_cast<char>('A' + distance / 26), static_cast<char>('a' + distance % 26));
  }
  return "_D1fF" + type + "Zv";
}

}  // namespace

TEST_CASE("a name that doubles at each level is read while it is small, and given up when it is not") {
  CHECK(demangle(doubling_itanium(1), DemangleStyle::llvm) == "f(p<int, int>, p<p<int, int>, p<int, int>>)");
  CHECK(demangle(doubling_msvc(1)) == "f(class p<class a, class a>)");
  CHECK(demangle(doubling_rust(2)) == "f::<((i32, i32), (i32, i32))>");
  for (const auto doubling : {doubling_itanium, doubling_msvc, doubling_rust}) {
    for (const auto style : {DemangleStyle::standard, DemangleStyle::gnu}) {
      CHECK_FALSE(demangle(doubling(36), style));
      CHECK(demangle(doubling(10), style).value_or("").size() > 4096);
    }
  }
}

#if __has_include(<libiberty/demangle.h>)
TEST_CASE("so is a D name, and a C++ name that GNU's demangler would work on in silence") {
  CHECK(demangle(doubling_d(2)) == "f(int[int][int[int]])");
  CHECK(demangle(doubling_d(12)).value_or("").size() > 4096);
  CHECK_FALSE(demangle(doubling_d(60)));
  CHECK_FALSE(demangle("_ZN1acv" + repeated("T_I", 60) + "i" + repeated("E", 60) + "Ev", DemangleStyle::gnu));
  CHECK_FALSE(demangle(doubling_itanium(36) + "DpSZ_", DemangleStyle::java));
}
#endif

TEST_CASE("so is a Swift name") {
  if (!swift_built_in::is_available()) return;
  CHECK(demangle(doubling_swift(1)) == "S[S : S]");
  CHECK(demangle(doubling_swift(10)).value_or("").size() > 4096);
  CHECK_FALSE(demangle(doubling_swift(60)));
  CHECK(demangle("$sSi" + repeated("Sg", 200)) == "Int" + repeated("?", 200));
  demangle("$sSi" + repeated("Sg", 8000));
}

TEST_CASE("a damaged name of any scheme gives nothing, or text within the limit") {
  const std::string names[] = {"$s4shop4TillV4ring5items_SiSaySSG_xtKs8SendableRzlFySi_SStcfU_Tf4gd_n",
                               "$s4shop4TillCAA3PayA2aDP5totalSivgTW",
                               "$sSa9_getCountSiyF4shop4ItemV_Tg5",
                               "$sIeg_ytIegr_TRTA",
                               "_D3std5stdio__T7writelnTAyaZQnFNfQjZv",
                               "??$pay@V?$basic_string@DU?$char_traits@D@std@@@std@@@shop@@YAXP6AH0@Z@Z",
                               "_RINvNtCs1_4shop3pay4ringTlB2_EFG_RL0_hEuEB4_"};
  std::mt19937 random(1);
  size_t readable = 0;
  for (unsigned round = 0; round < 20'000; ++round) {
    std::string name = names[round % std::size(names)];
    const std::string& other = names[random() % std::size(names)];
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      const std::string piece = other.substr(random() % other.size(), random() % 6);
      const size_t place = 2 + random() % (name.size() - 1);
      name.replace(place, random() % 4, piece);
    }
    const std::optional<std::string> text = demangle(name);
    readable += text ? 1 : 0;
    REQUIRE(text.value_or("").size() <= limits::demangled_name_length);
  }
  CHECK(readable > 100);
}
