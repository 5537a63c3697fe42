#include <math.h>

int main(int count, char** words) { return cos(count) > 0; }
