// Reaches the driver by the detour that its argument names, and prints how many calls it made.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

int cuEventRecord(void*, void*), cuCallBack(void (*)(void));

static volatile long in_handlers;
static long calls;

static void record(void) { cuEventRecord(0, 0); }

// A tail call at the very top of a stack, below a page that cannot be read.
static void coroutine(void) {
  const size_t bytes = 1 << 16;
  char* stack = mmap(0, bytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + bytes, 4096, PROT_NONE);
  for (; calls < 2; calls++) {
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    there.uc_link = &here;
    makecontext(&there, record, 0);
    swapcontext(&here, &there);
  }
}

static void flood(int signal) {
  for (int i = 0; i < 50000; i++) record();
  in_handlers += 50000;
}

// With a log, the thread is mostly waiting for room in its ring when the handler overtakes it.
static void handler(void) {
  signal(SIGALRM, flood);
  for (long before = 0; before < 150000; before = in_handlers) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, 0);
    for (; in_handlers == before; calls++) record();
  }
}

int main(int count, char** arguments) {
  if (!strcmp(arguments[1], "coroutine")) coroutine();
  if (!strcmp(arguments[1], "handler")) handler();
  if (!strcmp(arguments[1], "fork")) {
    pid_t parent = getpid();
    cuCallBack((void (*)(void))fork);
    if (getpid() != parent) _exit(0);
    wait(0);
  }
  printf("%ld\n", calls + in_handlers);
}
