// The kernels of `gpushim selftest`. selftest.ptx holds the same three for NVIDIA.

// Scalar arguments, and a last block that is only partly in range.
extern "C" __global__ void saxpy(unsigned n, float a, const float* x, float* y) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

// Each thread of a three-dimensional launch writes its own coordinates, four bits each.
extern "C" __global__ void coordinates(unsigned* out) {
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[i] = blockIdx.z << 20 | blockIdx.y << 16 | blockIdx.x << 12 |
           threadIdx.z << 8 | threadIdx.y << 4 | threadIdx.x;
}

// Shared memory, a barrier, shuffles and an atomic. A block has 256 threads, and adds each of its
// values times the index of the thread that mirrors the value's own.
extern "C" __global__ void weighted_sum(const unsigned* in, unsigned* total) {
  __shared__ unsigned values[256];
  unsigned t = threadIdx.x;
  values[t] = in[blockIdx.x * 256 + t];
  __syncthreads();
  unsigned sum = values[255 - t] * t;
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffffu, sum, offset);
  if (t % 32 == 0) atomicAdd(total, sum);
}
