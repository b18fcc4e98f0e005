// Times cheap driver calls, a round for each line on standard input, in nanoseconds a call.
// With the path of libcupti as its argument, CUPTI's activity API records them. With CLOCK defined,
// the clock is read before and after each: the least that any tracer of durations does.
#include <dlfcn.h>
#include <x86intrin.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>

template <class... Arguments> auto function(void* library, const char* name) {
  void* address = library ? dlsym(library, name) : nullptr;
  if (!address) fprintf(stderr, "%s: %s\n", name, dlerror()), exit(1);
  return reinterpret_cast<int (*)(Arguments...)>(address);
}

void check(int result) {
  if (result) fprintf(stderr, "a call gave %d\n", result), exit(1);
}

long calls;
std::atomic<long> records;
int (*next_record)(void*, size_t, void**);

void stamp() {
#ifdef CLOCK
  static volatile unsigned long time;
  time = __rdtsc();
#endif
}

template <class Call> void measure(Call call) {
  const int count = 100000;
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; i++) {
    stamp();
    check(call());
    stamp();
  }
  std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  printf("%.2f ", time.count() / count);
  calls += count;
}

void lend_buffer(void** buffer, size_t* size, size_t* most_records) {
  *buffer = malloc(*size = 8 << 20);
  *most_records = 0;
}

void count_buffer(void*, unsigned, void* buffer, size_t, size_t used) {
  long count = 0;
  for (void* record = nullptr; next_record(buffer, used, &record) == 0;) count++;
  records += count;
  free(buffer);
}

int main(int count, char** arguments) {
  void* cuda = dlopen("libcuda.so.1", RTLD_NOW);
  void* cupti = count > 1 ? dlopen(arguments[1], RTLD_NOW) : nullptr;
  if (count > 1) {
    const int driver_calls = 4;
    next_record = function<void*, size_t, void**>(cupti, "cuptiActivityGetNextRecord");
    check(function<decltype(&lend_buffer), decltype(&count_buffer)>(
        cupti, "cuptiActivityRegisterCallbacks")(lend_buffer, count_buffer));
    check(function<int>(cupti, "cuptiActivityEnable")(driver_calls));
  }
  void *context, *event, *memory;
  check(function<unsigned>(cuda, "cuInit")(0));
  check(function<void**, int>(cuda, "cuDevicePrimaryCtxRetain")(&context, 0));
  check(function<void*>(cuda, "cuCtxSetCurrent")(context));
  check(function<void**, unsigned>(cuda, "cuEventCreate")(&event, 2));
  check(function<void**, size_t>(cuda, "cuMemAlloc_v2")(&memory, 256));
  auto get_current = function<void**>(cuda, "cuCtxGetCurrent");
  auto get_attribute = function<int*, int, int>(cuda, "cuDeviceGetAttribute");
  auto record = function<void*, void*>(cuda, "cuEventRecord");
  auto upload = function<void*, void*, size_t, void*>(cuda, "cuMemcpyHtoDAsync_v2");

  int value;
  for (char line[8]; fgets(line, sizeof line, stdin); puts(""), fflush(stdout)) {
    measure([&] { return get_current(&context); });
    measure([&] { return get_attribute(&value, 16, 0); });
    measure([&] { return record(event, nullptr); });
    measure([&] { return upload(memory, &value, 0, nullptr); });
  }
  if (cupti) {
    check(function<unsigned>(cupti, "cuptiActivityFlushAll")(1));
    fprintf(stderr, "CUPTI recorded %ld calls; %ld were timed\n", records.load(), calls);
  }
}
