// Stands for libiberty's header of this name, whose table has no linking exception. As there, the locale plays no part.
#pragma once

static inline int is_between(int character, int first, int last) { return first <= character && character <= last; }
static inline int is_letter(int character) { return is_between(character | 0x20, 'a', 'z'); }
static inline int is_hex_digit(int character) {
  return is_between(character, '0', '9') || is_between(character | 0x20, 'a', 'f');
}

#define ISALPHA(character) is_letter(character)
#define ISDIGIT(character) is_between(character, '0', '9')
#define ISLOWER(character) is_between(character, 'a', 'z')
#define ISPRINT(character) is_between(character, ' ', '~')
#define ISUPPER(character) is_between(character, 'A', 'Z')
#define ISXDIGIT(character) is_hex_digit(character)
