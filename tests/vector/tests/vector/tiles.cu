// Kernels that the tuning passes rearrange. Each must agree with its portable code, in blocks of up to 32 x 32.
#include <cuda_fp16.h>

#define X threadIdx.x
#define Y threadIdx.y
#define T ((threadIdx.z * blockDim.y + Y) * blockDim.x + X)
#define THREADS (blockDim.x * blockDim.y * blockDim.z)
#define OWN (out + (blockIdx.x * THREADS + T) * 32)
#define KERNEL(name) extern "C" __global__ void name(const unsigned* in, unsigned* out, unsigned n)
#define IN(index) (in[(index) % 4096] % 64 * 0.37f)
#define BITS __float_as_uint

KERNEL(rows_with_edges) {
  __shared__ float left[32][32], right[32][32];
  float sum = 0;
  for (unsigned at = 0; at < n; at += 4) {
    left[Y][X] = Y + 2 < n && at + X < n ? IN(Y * n + at + X) : 0;
    if (at + Y < n) right[Y][X] = IN((at + Y) * 7 + X);
    else right[Y][X] = 1;
    __syncthreads();
    for (int k = 0; k < 4; k++) sum += left[Y][k] * right[k][X];
    __syncthreads();
  }
  if (Y % 3 == 1) return;
  if (X < n) OWN[0] = BITS(sum);
  OWN[1] = Y + blockDim.y;
}

KERNEL(rows_with_loops_of_their_own) {
  __shared__ unsigned tile[40][32];
  unsigned sum = Y, turns = 0;
  for (unsigned at = 0; at < n; at += 5) {
    for (unsigned i = Y; i < 40; i += blockDim.y) {
      tile[i][X] = in[at + i * 32 + X];
      if (in[i] % 5 == 0) continue;
      for (unsigned j = 0; j < i % 3; j++) tile[i][X] ^= in[j + X];
      turns++;
    }
    __syncthreads();
    for (int k = 0; k < 40; k++) sum = sum * 3 + tile[k][X] * (Y + 1);
    __syncthreads();
  }
  OWN[0] = sum, OWN[1] = turns;
}

template <int Down, int Across, int Unroll, class Element> __device__ void product(const unsigned* in, unsigned* out, unsigned n) {
  __shared__ Element left[32 * Down][5], right[32 * Across][5];
  float sums[Down][Across] = {};
  for (unsigned at = 0; at < n; at += 4) {
    for (unsigned i = T; i < 32 * Down * 5; i += THREADS) left[i / 5][i % 5] = IN(i + at);
    for (unsigned i = Y; i < 32 * Across; i += blockDim.y)
      if (X < 5) right[i][X] = IN(i * 5 + X + at + 99);
    __syncthreads();
#pragma unroll Unroll
    for (int k = 4; k > 0; k--)
#pragma unroll
      for (int i = 0; i < Down; i++)
#pragma unroll
        for (int j = 0; j < Across; j++) sums[i][j] += float(left[Y * Down + i][k]) * float(right[X * Across + j][k - 1]);
    __syncthreads();
  }
  for (int i = 0; i < Down * Across; i++) OWN[i] = BITS(sums[i / Across][i % Across]);
}
KERNEL(sums_in_a_loop) { product<4, 8, 1, float>(in, out, n); }
KERNEL(sums_unrolled) { product<7, 4, 4, float>(in, out, n); }
KERNEL(sums_of_halves) { product<3, 3, 1, __half>(in, out, n); }

KERNEL(sums_that_read_each_other) {
  __shared__ float tile[1024];
  float sums[9] = {1, 2, 3}, before = 0;
  for (unsigned at = 0; at < n; at++) {
    tile[T] = IN(T + at);
    __syncthreads();
    before += sums[4];
#pragma unroll
    for (int i = 0; i < 9; i++) sums[i] = sums[i] * 0.5f + tile[(T + i) % THREADS] + (i == 7 ? sums[8] : 0);
    __syncthreads();
  }
  for (int i = 0; i < 9; i++) OWN[i] = BITS(sums[i]);
  OWN[9] = BITS(before);
}

KERNEL(sums_in_an_uneven_loop) {
  unsigned sums[28] = {}, k = 0;
  do {
#pragma unroll
    for (int i = 0; i < 28; i++) sums[i] = sums[i] * in[k + i] + T;
  } while (++k < n + X % 3);
  for (int i = 0; i < 28; i++) OWN[i] = sums[i];
  OWN[28] = k;
}

__device__ __noinline__ unsigned opaque(unsigned value) { return __brev(value); }
KERNEL(transposed_through_an_index_that_wraps) {
  __shared__ unsigned tile[32 * 7 + 3];
  for (unsigned i = T; i < 32 * 7 + 3; i += THREADS) tile[i] = in[i];
  __syncthreads();
  const unsigned far = in[0] | 1u << 31, back = opaque(__brev(far * 7));
  for (unsigned i = 0; i < n; i++)
    for (unsigned k = 0; k < n; k++) OWN[0] += tile[(X + far) * 7 - back + (k + i) % 10] * k;
  OWN[1] = tile[X * 7 + 6 - n % 7] + tile[(31 - X) * 7];
}

KERNEL(quads) {
  const uint4* quads = (const uint4*)in;
  uint4* own = (uint4*)OWN;
  const uint4 near = quads[T % 1024], far = quads[in[T] % 1024];
  own[0] = make_uint4(near.w, far.x, near.y + far.z, far.w + near.x + near.z + far.y);
  if (in[T] % 3) own[1] = quads[X + n];
  const double2 pair = ((const double2*)in)[X * 2];
  if (X < n) ((double2*)own)[2] = make_double2(pair.y, pair.x);
  // These overlap, so their order shows.
  unsigned *low = OWN + 16, *high = low + n % 3;
  low[0] = 1, low[1] = 2, high[0] = 3, low[2] = 4, low[3] = 5, high[1] = low[1] + 6;
}

KERNEL(comparisons_that_wrap) {
  const int near_the_top = 0x7ffffff5 + n + X;
  if (near_the_top < 0) OWN[0] = 1;
  if (X - n < 7u && Y < 3) OWN[1] = 2;
  if (int(n - X * 2) > int(X) || X > 20) OWN[2] = 3;
  for (unsigned k = X - 9; k + 9 < n * 5; k += 16) OWN[3] += k;
  OWN[4] = (T * 8 & 120) + (T >> 1 & 0x1f8) + (near_the_top << 3 & 0xff0);
}

KERNEL(pointers_into_local_arrays) {
  unsigned sorted[6], first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
#pragma unroll
  for (int k = 0; k < 6; k++) {
    unsigned value = in[T + k], *place = sorted + k;
    for (; place > sorted && place[-1] > value; place--) *place = place[-1];
    *place = value;
  }
  unsigned walked[8] = {}, *step = walked + T % 2;
  for (unsigned i = 0; i < in[T] % 3; i++) *(step += 2) = i + 1;
  step[1] = 9;
  (in[T] % 2 ? first : second)[n % 4] += T;
  for (int i = 0; i < 8; i++) OWN[i] = walked[(i + n) % 8] + sorted[(i + n) % 6] * first[i % 4] + second[(i + T) % 4];
}

KERNEL(rows_that_come_to_agree_on_the_end) {
  __shared__ float tile[32][32];
  float sum = 0;
  unsigned limit = in[X];
  for (unsigned at = 0;; at++) {
    tile[Y][X] = IN(T + at);
    __syncthreads();
    for (int k = 0; k < 4; k++) sum += tile[Y][k] * tile[k][X];
    sum += limit % 8;
    limit = in[at] % 2 + at;
    __syncthreads();
    if (limit > n) break;
  }
  OWN[0] = BITS(sum);
}

KERNEL(segments) {
  __shared__ unsigned tile[128][9];
  const unsigned char* bytes = (const unsigned char*)in;
  if (T < 1024) tile[T / 8][T % 8] = in[T / 8 * n + T % 8] + in[T / 4 * n];
  __syncthreads();
  OWN[0] = tile[T / 8][T % 8] + tile[T / 8][0] * 3 + bytes[X / 4 * 34 + X % 4 * 8] + ((const short*)in)[X / 8 * n + X % 8];
  // These only step evenly for some `n`.
  OWN[1] = in[X / 8 * 40 + (X % 8 + n) % 16] + in[X / 4 * 9 + min(X % 4 + n, 12u)];
  if (X % 5) OWN[2] = in[X / 8 * n + X % 8];
}

KERNEL(tile_read_in_eighths) {
  __shared__ float left[64 * 8], right[8 * 64];
  float sums[4][4] = {};
  for (unsigned at = 0; at < n; at += 4) {
    for (unsigned i = T; i < 512; i += THREADS) left[i] = IN(i + at), right[i] = IN(i * 3 + at);
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sums[i][j] += left[(X / 8 * 4 + i) * 8 + k] * right[k * 64 + X % 8 * 4 + j];
    __syncthreads();
  }
  for (int i = 0; i < 16; i++) OWN[i] = BITS(sums[i / 4][i % 4]);
}

KERNEL(walks_along_rows) {
  unsigned sum = 0, last = 0;
  for (int k = 0; k < int(n); k++) last = in[X * n + k], sum = sum * 3 + last * in[k];
  OWN[0] = sum, OWN[1] = last;
  const unsigned long long* wide = (const unsigned long long*)in + X * 40;
  for (unsigned k = in[T] % 4; k < n + in[Y] % 9 + X % 2; k++) sum += wide[k] >> k;
  OWN[2] = sum;
  if (X % 3 == 0) return;
  const unsigned* step = in + in[T] % 99;
  for (size_t k = 0; k < 2 * n; k++) sum = sum * 5 + *step++ + in[Y * 7 + X * 50 + k + 1];
  OWN[3] = sum;
}
