// A library that stands in front of a driver, as a profiler does.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int hipInit(unsigned flags) {
  puts("in front");
  return ((int (*)(unsigned))dlsym(RTLD_NEXT, "hipInit"))(flags);
}
