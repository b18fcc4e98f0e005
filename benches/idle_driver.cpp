// A libcuda that does nothing, so that what a launch costs on it is gpushim's own work.
#include <cstddef>
#include <cstdint>

static thread_local void* current;
static char object;

#define SUCCEEDS(name) int name() { return 0; }
#define CREATES(name) int name(void** handle) { *handle = &object; return 0; }

extern "C" {
int cuDriverGetVersion(int* version) { *version = 13000; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuCtxGetCurrent(void** context) { *context = current; return 0; }
int cuCtxSetCurrent(void* context) { current = context; return 0; }
int cuDeviceTotalMem_v2(std::size_t* bytes) { *bytes = std::size_t{1} << 34; return 0; }
int cuFuncGetAttribute(int* value, int which) { *value = which == 0 ? 1024 : 0; return 0; }

int cuDeviceGetAttribute(int* value, int which) {
  enum { major = 75, minor = 76 };
  *value = which == major ? 9 : which == minor ? 0 : 1024;
  return 0;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
  static std::uint64_t end = 4096;
  *address = end;
  end += bytes;
  return 0;
}

CREATES(cuDevicePrimaryCtxRetain) CREATES(cuStreamCreateWithPriority) CREATES(cuEventCreate)
CREATES(cuModuleLoadDataEx) CREATES(cuModuleGetFunction)

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDeviceGetName) SUCCEEDS(cuLaunchKernel)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuCtxGetStreamPriorityRange)
SUCCEEDS(cuMemGetInfo_v2) SUCCEEDS(cuMemFree_v2) SUCCEEDS(cuMemHostAlloc) SUCCEEDS(cuMemFreeHost)
SUCCEEDS(cuMemcpyHtoDAsync_v2) SUCCEEDS(cuMemcpyDtoHAsync_v2) SUCCEEDS(cuMemcpyDtoDAsync_v2)
SUCCEEDS(cuMemcpyAsync) SUCCEEDS(cuMemsetD8Async) SUCCEEDS(cuMemsetD16Async)
SUCCEEDS(cuMemsetD32Async) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamQuery) SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuStreamAddCallback)
SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuEventQuery) SUCCEEDS(cuEventElapsedTime) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuModuleGetGlobal_v2) SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuOccupancyMaxActiveBlocksPerMultiprocessor) SUCCEEDS(cuLaunchKernelEx)
}
