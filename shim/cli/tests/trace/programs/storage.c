// A library with LIBRARY bytes of static thread storage, and a thread with a stack of STACK bytes.
// With EXPORTED, the storage must be static only because the program reaches into it.
#if defined(LIBRARY) && defined(EXPORTED)
__thread char storage[LIBRARY];
#elif defined(LIBRARY)
static __thread char storage[LIBRARY] __attribute__((tls_model("initial-exec")));
void* use(void* unused) { return storage; }
#else
#include <pthread.h>
#include <stdio.h>

#ifdef EXPORTED
extern __thread char storage[];
static void* use(void* unused) { return storage; }
#else
void* use(void*);
#endif

int main(int count, char** arguments) {
  pthread_attr_t attributes;
  pthread_t thread;
  void* storage = NULL;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK);
  int error = pthread_create(&thread, &attributes, use, NULL);
  if (!error) pthread_join(thread, &storage);
  printf("%d %d %s\n", error, storage != NULL, arguments[count - 1]);
}
#endif
