// A driver with unheard-of calls, and with cheap or rare ones that the fakes leave out.
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

#include "odd.h"

static long handles = 0x1000;

extern "C" {
long cuMany(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k,
            long l, long m, long n) {
  long hash = 0, all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};
  for (long value : all) hash = hash * 19 + value;
  return hash;
}
Floats cuFloats(double a, float b, double c, double d, double e, double f, double g, double h,
                double i, float j) {
  return {a + 2 * b + 3 * c + 4 * d + 5 * e, f + 2 * g + 3 * h + 4 * i + 5 * j};
}
Large cuLarge(int by, Large large) {
  for (long& word : large.words) word *= by;
  return large;
}
Pair cuPair(Pair pair) { return {pair.second, pair.first}; }
long double cuExtended(long double x) { return x / 3; }
double cuVariadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) sum = sum * 2 + va_arg(list, double);
  return sum;
}
Wide cuWide(Wide x) { return x * x; }
int cuCallBack(void (*callback)()) { return callback(), 0; }
int cuInit(unsigned) { return errno = EDOM, 0; }
int cuOuter() { return cuInit(0) + 1; }
int cuGetErrorName(int, const char** name) { return *name = "odd\"\n\x1b[2J\xff", 0; }

int cuHang() { return write(1, "hanging\n", 8), pause(); }
// The tracer asks with a 0 in place, and sees no context.
int cuCtxGetCurrent(long* context) { return *context = *context ? 42 : 0, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, usleep(1000); }
int cuMemCreate(long* handle) { return *handle = handles += 0x1000, 0; }
int cuMemAllocPitch_v2(long* address, long* pitch, long width) {
  return *pitch = (width + 511) & ~511, cuMemCreate(address);
}
int cuArrayCreate_v2(long* array) { return cuMemCreate(array); }
int cuEventElapsedTime(float* milliseconds) { return *milliseconds = 1000, 0; }
int cuModuleLoad(long* module) { return cuMemCreate(module); }
int cuModuleGetFunction(long* function) { return cuMemCreate(function); }
#define SUCCEEDS(name) int name() { return 0; }
SUCCEEDS(cuMemMap) SUCCEEDS(cuMemUnmap) SUCCEEDS(cuMemRelease) SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuMemcpy2D_v2) SUCCEEDS(cuMemAlloc_v9) SUCCEEDS(cuArrayDestroy)
SUCCEEDS(cuLibraryLoadData) SUCCEEDS(__hipRegisterFatBinary) SUCCEEDS(__hipRegisterFunction)
SUCCEEDS(hipLaunchKernel) SUCCEEDS(cuStreamIsCapturing) SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuEventCreate) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventQuery)
}
