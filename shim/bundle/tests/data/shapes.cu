// Kernels with many kinds of name and parameter, for clang with no toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))

struct Small { char bytes[3]; };
struct Large { double values[40]; };

__device__ int counter;
namespace ns {
__constant__ float weights[9] = {1, 2, 3};

template <class T, unsigned N>
__global__ void sum(const T* in, T* out) { *out = in[N] * weights[counter]; }
template __global__ void sum<float, 4>(const float*, float*);
}

__attribute__((noinline)) __device__ int helper(int x) { return x + counter++; }
extern "C" __global__ void plain(char a, short b, double c, int* out) { *out = helper(a + b + c); }
__global__ void by_value(Small small, Large large, double* out) { *out = small.bytes[1] + large.values[7]; }
__global__ void nothing() {
  __attribute__((shared)) volatile int tile[10000];
  tile[counter] = 1;
}
