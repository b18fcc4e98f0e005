// Threads that spin on an atomic until a later thread of their block of 96 has run.

// Each waits for the one after it, in every way that an atomic can read.
__device__ void wait_for_the_next(unsigned* out) {
  unsigned t = threadIdx.x, *next = out + t + 1, seen = 0;
  while (t < 95 && seen == 0)
    seen = t % 4 == 0 ? atomicAdd(next, 0) : t % 4 == 1 ? atomicOr(next, 0) : t % 4 == 2 ? atomicCAS(next, 0, 0) : atomicMax(next, 0);
  atomicExch(out + threadIdx.x, seen + 1);
}

__global__ void spins(unsigned* out) { wait_for_the_next(out); }

__global__ void spins_on_fibers(unsigned* out) {
  __syncthreads();
  wait_for_the_next(out);
}

// The first thread and the last take turns.
__global__ void rallies(unsigned* out) {
  unsigned t = threadIdx.x;
  if (t % 95 == 0)
    for (unsigned turn = t / 95; turn < 96; turn += 2)
      while (atomicCAS(out, turn, turn + 1) != turn) {}
  if (threadIdx.x > 0) out[threadIdx.x] += 96;
}

// All arrive before any leaves, in every block.
__global__ void gathers(unsigned* out) {
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, *own = out + blockIdx.x * 96;
  atomicAdd(own, 1);
  while (atomicAdd(own, 0) < 96) {}
  if (t > 0) own[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] += 96;
}
