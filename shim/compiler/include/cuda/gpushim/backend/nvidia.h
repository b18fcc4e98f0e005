// What follows NVIDIA's own headers when `gpushim cc` compiles for NVIDIA.
#pragma once
#define GPUSHIM_CUDA 1

// The host's code only has to parse here, and may use what CUDA 13 has dropped.
#if CUDART_VERSION >= 13000
extern "C" cudaError_t cudaThreadSynchronize(), cudaThreadExit();
cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = 0);
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int);
struct __gpushim_DeviceProp : cudaDeviceProp {
  int clockRate, memoryClockRate, computeMode, deviceOverlap, kernelExecTimeoutEnabled, maxTexture1DLinear;
  int singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
};
#define cudaDeviceProp __gpushim_DeviceProp
#endif

// The graphs are gpushim's, whose conditions are words of memory.
__device__ inline void __gpushim_set_condition(unsigned long long handle, unsigned value) { *(unsigned*)handle = value; }
#define cudaGraphSetConditional __gpushim_set_condition

// clang knows no managed variables, so its PTX is marked afterwards.
#if defined(__clang__) && defined(__CUDA__)
#undef __managed__
#define __managed__ __device__
#endif
