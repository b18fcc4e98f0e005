// C++ as kernels use it, and the ways to declare a kernel or variable.
#include <assert.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <hip/hip_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

__global__ void plain(int* out) { *out = 1; }
extern "C" __global__ void unmangled(int* out) { *out = 2; }
namespace outer::inner {
__global__ void __launch_bounds__(64) nested(int* out) { *out = 3; }
extern "C" __global__ void unmangled_and_nested(int* out) { *out = 4; }
}  // namespace outer::inner
#define DEFINE(number) __global__ void made_##number(int* out) { *out = number; }
DEFINE(5)
__global__ void overloaded(int* out) { *out = 6; }
__global__ void overloaded(unsigned* out) { *out = 7; }
template <int number>
__global__ void instantiated(int* out) { *out = number; }
template __global__ void instantiated<8>(int*);

enum class Sign { plus, minus };
typedef short narrow;
namespace outer {
template <class T, Sign sign, unsigned count>
__global__ void sized(int* __restrict__ out) { *out = (sign == Sign::plus ? 1 : -1) * int(sizeof(T) * count); }
}  // namespace outer

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ unsigned long long calls = 10;
namespace outer {
__device__ float2 pair;
}

__global__ void variables(int* out) {
  static __device__ int within = 100;
  const int table[] = {1000, 2000};
  *out = weights[0] + weights[3] + table[calls++ % 2] + within++;
  outer::pair = make_float2(outer::pair.y, outer::pair.x);
}

struct Padded {
  char small;
  double large;
  float4 vector;
};

__global__ void parameters(char a, double b, Padded c, short d, bool e, __half f, float3 g, int64_t h, double* out) {
  double all[] = {double(a), b, double(c.small), c.large, c.vector.w, double(d), double(e), __half2float(f), g.z, double(h)};
  for (double one : all) *out++ = one;
  // Each thread has its own copy.
  c.large += 1;
}

template <class... T>
__device__ void layouts(int* out) {
  ((*out++ = sizeof(T), *out++ = alignof(T)), ...);
}

__global__ void vectors(int* out) {
  layouts<char2, uchar4, short2, ushort4, int2, uint4, float2, float4, longlong2, double2, float3, dim3>(out);
  uchar4 bytes = make_uchar4(1, 2, 3, 4);
  ((int4*)out)[6] = make_int4(bytes.w, dim3(5).x, dim3(5).z, make_double2(6, 7).y);
}

template <class F>
__device__ int twice(F f, int x) { return f(f(x)); }

// Shallow, since a GPU gives a thread only 1 KiB of stack.
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ int neighbour(int x) { return __shfl_xor_sync(0xffffffffu, x, 1); }
__device__ int negated(int x) { return -x; }

struct Shape {
  __device__ virtual int corners() const = 0;
};
struct Triangle : Shape {
  __device__ int corners() const override { return 3; }
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};

__global__ void functions(int choice, int* out) {
  int t = threadIdx.x;
  out += 4 * t;
  out[0] = twice([=](auto x) { return x * t + 1; }, 2);
  out[1] = fibonacci(t % 8);
  int (*const pointers[])(int) = {negated, neighbour};
  out[2] = pointers[choice](t);
  Triangle triangle;
  Square square;
  out[3] = (t % 2 ? (const Shape&)triangle : square).corners();
}

__global__ void greet(int number) {
  if (threadIdx.x == 3) printf("thread %u: %d %5.2f %s %llx%%\n", threadIdx.x, number, 1.5f, "text", 1ull << 40);
}

__global__ void insist(int number) {
  __syncthreads();
  assert(threadIdx.x != number);
}
