// A library with as much static thread storage as jemalloc, and a thread with the smallest stack.
#ifdef LIBRARY
static __thread char storage[3000] __attribute__((tls_model("initial-exec")));
void* use(void* unused) { return storage; }
#else
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

void* use(void*);

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  void* storage = NULL;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  int error = pthread_create(&thread, &attributes, use, NULL);
  if (!error) pthread_join(thread, &storage);
  printf("%d %d\n", error, storage != NULL);
}
#endif
