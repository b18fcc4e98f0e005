// A program that is linked to its driver. The build names the three calls.
#include <stdio.h>

int INIT(unsigned), ALLOCATE(void**, size_t), FREE(void*);

int main(void) {
  void* memory = 0;
  printf("%d\n", INIT(0));
  printf("%d\n", ALLOCATE(&memory, 4096));
  printf("%d\n", FREE(memory));
}
