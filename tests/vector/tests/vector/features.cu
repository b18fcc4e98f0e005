// Each kernel whose name starts with `same_` must be vectorised, and agree with its portable code.
#include <cuda_fp16.h>

#define T ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x)
#define THREADS (blockDim.x * blockDim.y * blockDim.z)
#define G (blockIdx.x * THREADS + T)
#define KERNEL(name) extern "C" __global__ void name(const unsigned* __restrict__ in, unsigned* __restrict__ out, unsigned n)

KERNEL(same_nested_loops_left_in_different_turns) {
  unsigned last = 0, i, j = 0;
  for (i = 0; i < n; i++)
    for (j = 0; j < 5; j++) {
      last = in[i * 5 + j];
      if ((last ^ in[G]) % 16 == 0) goto found;
      if ((last + G) % 7 == 0) break;
    }
found:
  out[G] = last + i * 100 + j;
}

KERNEL(same_division_at_the_extremes) {
  const int edges[] = {1, -1, 2, -2, 3, 7, 65537, 0x7fffffff, -0x7fffffff, 0x7ffffffe, -0x7fffffff - 1};
  int a = edges[G % 10], b = edges[G / 10 % 11], c = edges[n % 11];
  long long wide = 1ll * a * in[G], narrow = in[G] % 1000;
  unsigned* own = out + G * 8;
  own[0] = a / b, own[1] = a % b, own[2] = unsigned(a) / unsigned(b), own[3] = unsigned(a) % unsigned(b);
  own[4] = a / c + a % c, own[5] = unsigned(a) / unsigned(c), own[6] = wide / b + wide % c, own[7] = narrow / (n + 1) + narrow % (G + 1);
}

struct Particle {
  float3 place;
  char tag;
  double mass;
};
__device__ __noinline__ float4 blend(float4 a, float2 b, Particle p) {
  p.place.x += a.x;
  return p.tag & 1 ? make_float4(a.w, b.x, p.place.x, b.y) : make_float4(b.y, a.y, a.z * 2, p.mass);
}
KERNEL(same_structs_and_calls) {
  Particle p = {{1, 2, 3}, char(in[G]), double(G)};
  float4 a = make_float4(G, in[G] % 9, n, 1);
  for (unsigned i = 0; i < in[G] % 4; i++) a = blend(a, make_float2(i, a.x), p);
  ((float4*)out)[G * 2] = a;
  ((uchar3*)(out + G * 8 + 4))[G % 3] = ((const uchar3*)in)[G];
}

KERNEL(same_local_arrays) {
  int small[6] = {3, 1, 4, 1, 5, 9}, large[300] = {};
  union { unsigned words[2]; unsigned char bytes[8]; } mixed = {{in[G], n}};
  for (unsigned i = 0; i < n; i++) small[(i + G) % 6] += i, large[in[i + G] % 300]++, mixed.bytes[i % 8] ^= G;
  __syncthreads();
  int* either = G % 2 ? small : large;
  out[G] = either[n % 6] + large[in[G] % 300] + mixed.words[G % 2];
}

KERNEL(same_halves) {
  __half a = __float2half(float(in[G] % 4096) / 7), b = __ushort_as_half(in[G] >> 16 & 0x5bff);
  __half2 pair = __hfma2(__halves2half2(a, b), __halves2half2(b, b), __float2half2_rn(0.5f));
  ((__half*)out)[G * 4] = __hadd(a, b);
  ((__half2*)out)[G * 2 + 1] = pair;
}

__constant__ unsigned primes[5] = {2, 3, 5, 7, 11};
static __device__ unsigned written[4096];
KERNEL(same_variables) {
  static const char letters[] = "a, \"quoted\" [text]; @ }";
  written[G] = in[G];
  __syncthreads();
  out[G] = primes[G % 5] + letters[G % 23] + written[blockIdx.x * THREADS + (T + 1) % THREADS];
}

KERNEL(same_barrier_after_some_returned) {
  __shared__ unsigned seen[1024];
  seen[T] = in[G];
  assert(in[G] != n);
  if (T % 3 == 1) return;
  for (unsigned i = 0; i < n % 4 + 1; i++) {
    __syncthreads();
    unsigned next = seen[(T + 1) % THREADS];
    out[G] += __syncthreads_count(next % 2);
    seen[T] += next;
  }
  out[G] += seen[T];
}

KERNEL(same_barrier_in_a_loop_that_threads_continue) {
  __shared__ unsigned partial[1024];
  partial[T] = in[G];
  for (unsigned step = 1; step < THREADS; step *= 2) {
    __syncthreads();
    if (T % (2 * step) != 0 || T + step >= THREADS) continue;
    partial[T] += partial[T + step];
  }
  __syncthreads();
  out[G] = partial[0];
}

__device__ void exchange(unsigned* __restrict__ slots, unsigned& value) {
  unsigned before = slots[0];
  __syncthreads();
  if (T == THREADS - 1) slots[0] = value;
  __syncthreads();
  value = slots[0] * 3 + before;
}
KERNEL(same_restricted_pointer_across_a_barrier) {
  extern __shared__ unsigned slots[];
  unsigned value = in[G];
  if (T == 0) slots[0] = n;
  __syncthreads();
  exchange(slots, value);
  out[G] = value;
}

KERNEL(same_warp_functions) {
  unsigned present = __ballot_sync(~0u, true), x = in[G];
  out[G * 4] = __match_any_sync(present, x % 4) + __reduce_max_sync(present, x);
  out[G * 4 + 1] = __shfl_xor_sync(present, double(x), 5) + __shfl_down_sync(present, x % 99, 3, 16);
  if (x % 3 == 0) out[G * 4 + 2] = __activemask();
}

// These branches take whole warps only if rows are whole warps. Other shapes are left to portable code.
KERNEL(same_warps_that_branch_by_their_number_in_the_grid) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x = in[G];
  if (index / 32 % 3 != n % 3) x += __ballot_sync(~0u, x % 2 && blockDim.x % 32 == 0);
  out[G] = x + __ballot_sync(~0u, x % 3 == 0 && blockDim.x % 32 == 0);
}

KERNEL(same_atomics) {
  __shared__ unsigned next;
  __shared__ float total;
  if (T == 0) next = 0, total = 0;
  __syncthreads();
  unsigned ticket = atomicAdd(&next, 1);
  out[64 + blockIdx.x * THREADS + ticket] += 1;
  atomicAdd(&total, float(G % 5));
  atomicAdd(out + 4, atomicAdd(out + 5, 2));
  atomicAdd((unsigned long long*)out, 1ull * in[G] << 8);
  atomicAdd((double*)out + 1, double(in[G] % 64));
  atomicInc(out + 6, 9);
  atomicCAS(out + 8 + G % 8, 0, G % 8 + 1);
  for (unsigned old = out[7], expected = ~old; old != expected;) expected = old, old = atomicCAS(out + 7, old, max(old, in[G]));
  __syncthreads();
  if (T == 0) atomicAdd(out + 16, unsigned(total));
}

KERNEL(same_library_calls) {
  int exponent;
  float x = in[G] % 1000, mantissa = frexpf(x, &exponent);
  out[G * 2] = __float_as_uint(tgammaf(mantissa) + fmodf(x, 7) + ldexpf(mantissa, n % 4));
  out[G * 2 + 1] = exponent + lroundf(x / 3);
}

KERNEL(lockstep) {
  volatile unsigned* count = out;
  *count = *count + 1;
}

KERNEL(faults) {
  assert(G != n);
  if (G + 1000 == n) __trap();
  out[G] = n;
}

// Only threads below `n` have memory, or a divisor.
template <class E>
__global__ void at_the_edge(E* end, int n, const int* divisors) {
  int t = threadIdx.x;
  if (t >= n) return;
  end[t - n] += E(1000 / divisors[t]);
  end[-1 - t - n] += end[3 * (t - n) + 2 - 2 * n];
  if (n == 0) *end = 1;
}
template __global__ void at_the_edge<char>(char*, int, const int*);
template __global__ void at_the_edge<int>(int*, int, const int*);
template __global__ void at_the_edge<double>(double*, int, const int*);

struct Small { float a, b; int c; };
struct Odd { char a, b, c; };
struct Large { int values[12]; };
extern "C" __global__ void parameters(bool flag, Small small, Odd odd, Large read, Large changed, short last, int* out) {
  changed.values[threadIdx.x % 12] += threadIdx.x;
  out[threadIdx.x] = flag + int(small.a + small.b) + small.c + odd.c + read.values[threadIdx.x % 12] + changed.values[3] + last;
}

// Atomics that are combined in a table: more addresses than it has slots, then reads of the totals.
KERNEL(same_combined_atomics) {
  unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  for (unsigned k = 0; k < n; k++) atomicMax((long long*)out + in[(t * n + k) % 4096] % (threads * 32), (int)in[t + k]);
}

KERNEL(same_combined_atomics_read_after_a_barrier) {
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned* own = out + blockIdx.x * blockDim.x * blockDim.y * blockDim.z * 32;
  atomicAdd(own + 1 + in[t] % 8, in[t + n]);
  __syncthreads();
  own[16 + t] = ((unsigned long long*)own)[0] >> 30;
}

KERNEL(same_combined_atomics_overwritten) {
  unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned* own = out + (blockIdx.x * blockDim.x * blockDim.y * blockDim.z + t) * 2;
  for (unsigned k = 0; k < n; k++) {
    if (k == in[t] % 16) ((unsigned char*)own)[3] = k;
    atomicXor(own, in[t + k]);
  }
}

// The indices pass their type's greatest value, along a thread's loop and within a few lanes.
template <class Index> __global__ void wrapping(const unsigned* memory, unsigned* out, Index start, int n, int one) {
  const unsigned t = threadIdx.x;
  unsigned sum = memory[Index(start + 17 + t / 8 * one + t % 8)];
  for (int k = 0; k < n; k++) sum = sum * 3 + memory[Index(start + t * one + k)];
  out[t] = sum;
}
template __global__ void wrapping(const unsigned*, unsigned*, int, int, int);
template __global__ void wrapping(const unsigned*, unsigned*, unsigned, int, int);
