// A program on the CUDA runtime, with two streams, a kernel of known length and one leak.
#include <cstdio>

namespace demo {
template <class T> __global__ void scale(T* x, T by) { x[threadIdx.x] = x[threadIdx.x] * by + 1; }

__global__ void spin(long long nanoseconds) {
  long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < nanoseconds);
}
}  // namespace demo

int main() {
  float *x, *leaked, host[256] = {};
  cudaStream_t other;
  cudaMalloc(&x, sizeof host);
  cudaMalloc(&leaked, 12345);
  cudaStreamCreate(&other);
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  for (int i = 0; i < 1000; i++) demo::scale<<<1, 256>>>(x, 0.999f);
  for (int i = 0; i < 10; i++) demo::spin<<<1, 1, 0, other>>>(2000000);
  cudaDeviceSynchronize();
  cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
  cudaFree(x);
  printf("%a %s\n", host[255], cudaGetErrorName(cudaGetLastError()));
  return cudaGetLastError();
}
