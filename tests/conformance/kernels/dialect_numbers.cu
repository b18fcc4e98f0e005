// Evaluates a table of expressions, each for every input. The header "rows.h" holds the table.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct Input {
  unsigned long long a, b, c;
};

// Integers keep their sign, and floating-point numbers become doubles.
template <class T>
__device__ long long word(T value) { return value; }
__device__ long long word(double value) { return __double_as_longlong(value); }
__device__ long long word(float value) { return word(double(value)); }
__device__ long long word(__half value) { return word(__half2float(value)); }
__device__ long long word(__nv_bfloat16 value) { return word(__bfloat162float(value)); }

#define ROW(...) *out++ = word(__VA_ARGS__);

__global__ void evaluate(const Input* inputs, int rows, long long* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out += i * rows;
  // The same three words, as each type that a row may want.
  [[maybe_unused]] unsigned long long A = inputs[i].a, B = inputs[i].b, C = inputs[i].c;
  [[maybe_unused]] unsigned a = A, b = B, c = C;
  [[maybe_unused]] double X = __longlong_as_double(A), Y = __longlong_as_double(B), Z = __longlong_as_double(C);
  [[maybe_unused]] float x = X, y = Y, z = Z;
  [[maybe_unused]] __half h = __float2half(x), k = __float2half(y);
  [[maybe_unused]] __nv_bfloat16 p = __float2bfloat16(x), q = __float2bfloat16(y);
#ifdef WITH_ROWS
#include "rows.h"
#endif
}

__global__ void add_halves(__half* sum, __half2* sums) {
  atomicAdd(sum + threadIdx.x % 2, __float2half(1.0f));
  atomicAdd(sums, __floats2half2_rn(1.0f, 2.0f));
  __half other = __shfl_xor_sync(0xffffffffu, __int2half_rn(threadIdx.x), 1);
  if (threadIdx.x == 6) sum[2] = other;
}
