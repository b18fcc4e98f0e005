#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "odd.h"

__attribute__((target("avx"))) static void wide() {
  Wide squares = cuWide(Wide{1, 2, 3, 4});
  printf("%g %g %g %g\n", squares[0], squares[1], squares[2], squares[3]);
}

int main() {
  if (__builtin_cpu_supports("avx")) wide();
  printf("%ld\n", cuMany(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14));
  Floats floats = cuFloats(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
  Large large;
  for (int i = 0; i < 40; i++) large.words[i] = i;
  Pair pair = cuPair({1, 2});
  printf("%g %g %ld %ld %ld\n", floats.first, floats.second, cuLarge(3, large).words[39],
         pair.first, pair.second);
  printf("%La %g\n", cuExtended(1), cuVariadic(3, 1.5, 2.5, 3.5));

  cuOuter();
  printf("%d\n", errno == EDOM);
  cuCallBack([] { cuInit(0); });
  for (int i = 0; i < 10; i++) {
    try {
      cuCallBack([] { throw 7; });
    } catch (int thrown) {
      printf("%d ", thrown + i);
    }
  }
  cuCallBack([] { cuInit(0); });

  Dl_info place;
  dladdr((void*)cuInit, &place);
  printf("%s %s %d\n", place.dli_fname, place.dli_sname, place.dli_saddr == dlsym(0, "cuInit"));
}
