// Calls the driver from a loop and from a timer that interrupts it, and prints how often each did.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int cuInit(unsigned), cuMemcpy2D_v2(long*);

static volatile long interruptions;

static void interrupt(int signal) {
  interruptions += cuInit(signal) == 0;
  if (interruptions < 2000) ualarm(50, 0);
}

int main() {
  long copy[16] = {[14] = 2, [15] = 3}, copies = 1;
  cuMemcpy2D_v2(copy);
  signal(SIGALRM, interrupt);
  ualarm(50, 0);
  while (interruptions < 2000) copies += cuMemcpy2D_v2(copy) == 0;
  printf("%ld\n%ld\n", copies, interruptions);
}
