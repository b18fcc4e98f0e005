// How threads find themselves and work together. Each kernel takes (input, output).
#include <cuda_runtime.h>

#define KERNEL(name) __global__ void name(const unsigned* in, unsigned* out)

constexpr unsigned ALL = 0xffffffffu;

__device__ unsigned thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned block_in_grid() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }
__device__ unsigned thread_in_grid() { return block_in_grid() * block_size() + thread_in_block(); }

// Appends to the calling thread's sixteen results.
struct Results {
  unsigned* next;
  __device__ Results(unsigned* out) : next(out + 16 * thread_in_grid()) {}
  __device__ void operator()(unsigned value) { *next++ = value; }
};

__device__ void put_indices(Results put) {
  dim3 all[] = {threadIdx, blockIdx, blockDim, gridDim};
  for (dim3 one : all) put(one.x), put(one.y), put(one.z);
  put(warpSize);
}

KERNEL(indices) { put_indices(out); }

KERNEL(indices_after_a_barrier) {
  __syncthreads();
  put_indices(out);
}

KERNEL(static_shared) {
  __shared__ unsigned words[1024];
  __shared__ unsigned first;
  unsigned t = thread_in_block();
  words[t] = in[thread_in_grid()];
  if (t == 0) first = words[0];
  __syncthreads();
  Results put(out);
  put(words[block_size() - 1 - t]);
  put(first);
}

extern __shared__ unsigned char outside[];

template <class T>
__device__ T* dynamic_memory() {
  extern __shared__ __align__(16) unsigned char inside_a_template[];
  return (T*)inside_a_template;
}

// Three names for the same memory, next to a static array.
KERNEL(dynamic_shared) {
  extern __shared__ unsigned words[];
  __shared__ unsigned apart[1024];
  unsigned t = thread_in_block(), other = (t + 1) % block_size();
  words[t] = in[thread_in_grid()];
  apart[t] = ~in[thread_in_grid()];
  __syncthreads();
  Results put(out);
  put(dynamic_memory<unsigned>()[other]);
  put(outside[4 * other]);
  put(apart[other]);
}

__device__ __noinline__ void wait_for_all() { __syncthreads(); }

__device__ __noinline__ unsigned block_sum(unsigned value) {
  static __shared__ unsigned partial[1024];
  unsigned t = thread_in_block();
  partial[t] = value;
  for (unsigned step = 1; step < block_size(); step *= 2) {
    wait_for_all();
    if (t % (2 * step) == 0 && t + step < block_size()) partial[t] += partial[t + step];
  }
  wait_for_all();
  value = partial[0];
  wait_for_all();
  return value;
}

KERNEL(barriers_in_functions) {
  unsigned value = in[thread_in_grid()], kept[40];
  for (int i = 0; i < 40; i++) kept[i] = value + i;
  Results put(out);
  put(block_sum(value));
  put(block_sum(value % 7));
  put(kept[value % 40]);
}

KERNEL(counting_barriers) {
  unsigned value = in[thread_in_grid()];
  Results put(out);
  put(__syncthreads_count(value & 6));
  put(__syncthreads_count(value % 5 == 0));
  put(__syncthreads_and(value & 1) != 0);
  put(__syncthreads_and(7) != 0);
  put(__syncthreads_or(thread_in_block() == block_size() - 1) != 0);
  put(__syncthreads_or(0) != 0);
}

// A third of the threads leave at once, and another third between two barriers. Neither writes
// after its last barrier: on a GPU, returning does not order a write as a barrier does.
KERNEL(barriers_after_returns) {
  __shared__ unsigned words[1024], sums[1024];
  unsigned t = thread_in_block();
  if (t % 3 == 1) return;
  words[t] = in[thread_in_grid()];
  __syncthreads();
  if (t % 3 == 2) return;
  sums[t] = words[t] + (t + 2 < block_size() ? words[t + 2] : 0);
  __syncthreads();
  Results put(out);
  put(sums[t + 3 < block_size() ? t + 3 : 0]);
}

KERNEL(shuffles) {
  unsigned value = in[thread_in_grid()];
  Results put(out);
  put(__shfl_sync(ALL, value, 5));
  put(__shfl_sync(ALL, value, value % 64));
  put(__shfl_up_sync(ALL, value, 3));
  put(__shfl_down_sync(ALL, value, 7));
  put(__shfl_xor_sync(ALL, value, 21));
  put(__shfl_sync(ALL, value, 11, 8));
  put(__shfl_up_sync(ALL, value, 3, 8));
  put(__shfl_down_sync(ALL, value, 1, 4));
  put(__shfl_xor_sync(ALL, value, 9, 8));
  put(__shfl_xor_sync(ALL, float(value % 1000), 1));
  put(__shfl_xor_sync(ALL, double(value), 2));
  unsigned long long wide = __shfl_down_sync(ALL, 1ull * value << 32 | ~value, 1);
  put(wide >> 32), put(wide);
}

KERNEL(votes) {
  unsigned value = in[thread_in_grid()];
  Results put(out);
  put(__ballot_sync(ALL, value & 4));
  put(__any_sync(ALL, value % 40 == 0) != 0);
  put(__all_sync(ALL, value % 40) != 0);
  put(__match_any_sync(ALL, value % 5));
  int all;
  put(__match_all_sync(ALL, thread_in_block() / 48, &all));
  put(all != 0);
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  put(__reduce_add_sync(ALL, value));
  put(__reduce_min_sync(ALL, int(value)));
  put(__reduce_max_sync(ALL, value));
  put(__reduce_xor_sync(ALL, value));
#endif
}

// Each side of a branch works with its own lanes, a different number of times.
KERNEL(divergent_warps) {
  __shared__ unsigned words[1024];
  unsigned t = thread_in_block(), value = in[thread_in_grid()];
  unsigned odd = __ballot_sync(ALL, value & 1);
  Results put(out);
  if (value & 1) {
    put(__shfl_sync(odd, value, __ffs(odd) - 1));
    put(__ballot_sync(odd, value & 2));
    words[t] = value / 2;
    __syncwarp(odd);
    put(words[t / 32 * 32 + 31 - __clz(odd)]);
  } else {
    put(__all_sync(~odd, value % 2 == 0) != 0);
    put(__shfl_sync(~odd, value, 31 - __clz(~odd)));
    put(0);
  }
  __syncwarp();
  put(__shfl_xor_sync(ALL, value, 16));
  // Whichever lanes are together here, the caller is one, and they can vote.
  if (value & 2) {
    unsigned active = __activemask();
    put(active >> t % 32 & 1 && __ballot_sync(active, value & 2) == active);
  }
}

// The block may end in part of a warp, and some lanes leave before the vote.
KERNEL(short_warps) {
  unsigned value = in[thread_in_grid()], t = thread_in_block();
  unsigned lanes = min(32u, block_size() - t / 32 * 32);
  unsigned staying = __ballot_sync(ALL >> (32 - lanes), value % 4);
  if (value % 4 == 0) return;
  Results put(out);
  put(staying);
  put(__shfl_sync(staying, value, __ffs(staying) - 1));
}

KERNEL(shared_atomics) {
  __shared__ unsigned bins[4];
  unsigned value = in[thread_in_grid()];
  if (thread_in_block() == 0) bins[0] = bins[1] = bins[2] = bins[3] = 0;
  __syncthreads();
  atomicAdd_block(&bins[value % 4], 1);
  __syncthreads();
  Results put(out);
  for (unsigned count : bins) put(count);
}

// All threads of the grid update the first thread's results.
KERNEL(atomics) {
  unsigned value = in[thread_in_grid()];
  atomicAdd(&out[0], value);
  atomicSub(&out[1], value);
  atomicMin((int*)&out[2], int(value));
  atomicMax(&out[3], value);
  atomicXor(&out[4], value);
  atomicOr(&out[5], value & 0xf0f0);
  atomicInc(&out[6], 99);
  atomicDec(&out[7], 99);
  atomicAdd((unsigned long long*)&out[8], value);
  atomicAdd((double*)&out[10], double(value));
  atomicAdd((float*)&out[12], float(value % 8));
  for (unsigned seen = 0, was; (was = atomicCAS(&out[13], seen, seen + 3)) != seen;) seen = was;
  // Each value is either still there at the end, or was taken out exactly once.
  atomicAdd(&out[14], atomicExch(&out[15], value));
}

// The last block to finish adds up what all the blocks wrote.
KERNEL(last_block) {
  unsigned sum = block_sum(in[thread_in_grid()]), blocks = gridDim.x * gridDim.y * gridDim.z;
  if (thread_in_block() != 0) return;
  volatile unsigned* sums = out + 16;
  sums[block_in_grid()] = sum;
  __threadfence();
  if (atomicAdd(&out[1], 1) != blocks - 1) return;
  __threadfence();
  for (unsigned block = 0; block < blocks; block++) out[0] += sums[block];
}
