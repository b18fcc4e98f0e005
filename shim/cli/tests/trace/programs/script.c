// Makes the driver calls that its arguments spell out, and prints each result.
//
// Usage: script LIBRARY STEP...
// A step is a symbol and its arguments: a number, `a` (the variable's value), `&a` (its address),
// `@` (a buffer), `'text` or `<file`. A step that starts with a dot is one of those in `run`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int (*Function)(long, long, long, long, long, long, long, long, long, long, long);
typedef struct {
  Function function;
  long a[11], times;
} Call;

static void* library;
static long variables[26], buffer[1024];
static int (*resolver)(const char*, Function*, int, long, int*);
static long version, flags, times = 1, threads, at_once;

static long argument(const char* word) {
  if (*word == '&') return (long)&variables[word[1] - 'a'];
  if (*word == '@') return (long)buffer + atol(word + 1);
  if (*word == '\'') return (long)(word + 1);
  if (*word >= 'a') return variables[*word - 'a'];
  if (*word != '<') return strtol(word, NULL, 0);
  char* contents = calloc(1, 1 << 22);
  return fread(contents, 1, 1 << 22, fopen(word + 1, "r")) ? (long)contents : 0;
}

static void* make(void* data) {
  Call* call = data;
  long *a = call->a, result = 0;
  for (long i = 0; i < call->times; i++)
    result = call->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
  return (void*)result;
}

static void run(char* step) {
  Call call = {.times = times};
  char *name = strtok(step, " "), *word;
  long* a = call.a;
  for (int i = 0; (word = strtok(NULL, " ")); i++) a[i] = argument(word);
#define STEP(text, action) \
  if (!strcmp(name, text)) return (void)(action)
  STEP(".resolve", (resolver = dlsym(library, (char*)a[0]), version = a[1], flags = a[2]));
  STEP(".times", times = a[0]);
  STEP(".threads", (threads = a[0], at_once = a[1]));
  STEP(".store", *(long*)a[0] = a[1]);
  STEP(".print", printf("%ld\n", a[0]));
  STEP(".load", printf("%ld\n", *(long*)a[0]));
  STEP(".has", printf("%d\n", dlsym(library, (char*)a[0]) != NULL));
  STEP(".version", printf("%d\n", dlvsym(library, (char*)a[0], (char*)a[1]) != NULL));
  STEP(".reload", (dlclose(library), library = dlopen((char*)a[0], RTLD_NOW)));
  STEP(".fork", fork() ? wait(NULL) : 0);
  STEP(".zombie", fork() ? waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT) : 0);
  STEP(".raise", raise(a[0]));
  STEP(".wait", getchar());

  if (resolver) resolver(name, &call.function, version, flags, (int*)&variables[25]);
  else call.function = dlsym(library, name);
  if (!call.function) return (void)puts("missing");
  pthread_t ids[16];
  for (; threads > 0; threads -= at_once) {
    for (int i = 0; i < at_once; i++) pthread_create(&ids[i], NULL, make, &call);
    for (int i = 0; i < at_once; i++) pthread_join(ids[i], NULL);
  }
  printf("%ld\n", (long)make(&call));
  times = 1;
}

int main(int count, char** arguments) {
  setvbuf(stdout, NULL, _IONBF, 0);
  if (!(library = dlopen(arguments[1], RTLD_NOW))) return puts("no driver"), 3;
  for (int i = 2; i < count; i++) run(arguments[i]);
}
