// The source of format-1.so, an x86-64 image that every later release must run.
__device__ float scale = 2;

__device__ unsigned depth(unsigned n) {
  volatile unsigned kept = n;
  return n == 0 ? 0 : depth(n - 1) + (kept == n);
}

// Thread t writes scale * hypot(3, 4) * the last thread's number, plus t, plus `calls`.
extern "C" __global__ void sample(float* out, float side, unsigned calls) {
  extern __shared__ float lengths[];
  unsigned t = threadIdx.x;
  lengths[t] = hypotf(3, side) * t;
  __syncthreads();
  out[blockIdx.x * blockDim.x + t] = scale * lengths[blockDim.x - 1] + (__shfl_xor_sync(~0u, t, 1) ^ 1) + depth(calls);
}
