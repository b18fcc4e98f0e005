// Kernels that are not the best case for SIMD lanes. benches/pocl gives their sizes.

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// Indirect loads, in rows of uneven length.
extern "C" __global__ void spmv(const int* starts, const int* columns, const float* values, const float* x, float* y, int n) {
  int row = INDEX;
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

// Each load depends on the one before.
extern "C" __global__ void search(const int* sorted, int count, const int* keys, int* places, int n) {
  int i = INDEX;
  if (i >= n) return;
  int key = keys[i], low = 0, high = count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}

// Integer division, in a loop whose length depends on the data.
extern "C" __global__ void gcd(const unsigned* first, const unsigned* second, unsigned* out, int n) {
  int i = INDEX;
  if (i >= n) return;
  unsigned a = first[i], b = second[i];
  while (b != 0) {
    unsigned rest = a % b;
    a = b;
    b = rest;
  }
  out[i] = a;
}

// Divisions by run-time sizes, and scattered stores.
extern "C" __global__ void permute(const float* in, float* out, int channels, int height, int width, int n) {
  int i = INDEX;
  if (i >= n) return;
  int x = i % width, y = i / width % height, channel = i / (width * height) % channels, image = i / (width * height * channels);
  out[((image * height + y) * width + x) * channels + channel] = in[i];
}

// Atomics on shared memory, then on global memory.
extern "C" __global__ void histogram(const unsigned* in, unsigned* bins, int n) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = INDEX; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[in[i] & 255], 1u);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}

// Nothing but atomics on scattered global memory.
extern "C" __global__ void scatter_add(const unsigned* in, unsigned* sums, int n) {
  int i = INDEX;
  if (i < n) atomicAdd(&sums[in[i] & 65535], in[i] >> 16);
}

// Transcendental math: the price of a call option.
extern "C" __global__ void options(const float* spots, const float* strikes, const float* years, float* calls, int n) {
  int i = INDEX;
  if (i >= n) return;
  float rate = 0.02f, volatility = 0.3f, spread = volatility * sqrtf(years[i]);
  float d1 = (logf(spots[i] / strikes[i]) + (rate + volatility * volatility / 2) * years[i]) / spread, d2 = d1 - spread;
  calls[i] = spots[i] * (1 + erff(d1 * 0.70710678f)) / 2 - strikes[i] * expf(-rate * years[i]) * (1 + erff(d2 * 0.70710678f)) / 2;
}

// More of it.
extern "C" __global__ void waves(const float* in, float* out, int n) {
  int i = INDEX;
  if (i < n) out[i] = sinf(in[i]) * cosf(3 * in[i]) + powf(in[i], 0.7f) * tanhf(in[i] / 16) + atan2f(in[i], 9.f);
}

// 64-bit integers, in a loop whose length varies wildly.
extern "C" __global__ void collatz(int* out, int n) {
  int i = INDEX;
  if (i >= n) return;
  int steps = 0;
  for (unsigned long long x = i + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
  out[i] = steps;
}

// Bytes, with coordinates clamped at the edges.
extern "C" __global__ void blur(const unsigned char* in, unsigned char* out, int width, int height) {
  int x = INDEX, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++) sum += in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
  out[y * width + x] = sum / 9;
}

// A local array with indices that depend on the data.
extern "C" __global__ void median(const int* in, int* out, int n) {
  int i = INDEX;
  if (i >= n) return;
  int window[9];
  for (int k = 0; k < 9; k++) {
    int value = in[i + k], place = k;
    for (; place > 0 && window[place - 1] > value; place--) window[place] = window[place - 1];
    window[place] = value;
  }
  out[i] = window[4];
}

// The rest are habits that suit a GPU, or that people write anyway, and that plain lanes run badly.

// Every core wants the same few cache lines.
extern "C" __global__ void count_bytes(const unsigned char* in, unsigned* bins, int n) {
  int i = INDEX;
  if (i < n) atomicAdd(&bins[in[i]], 1u);
}

// Neighbours in x are far apart in memory.
extern "C" __global__ void row_by_x(const float* a, const float* b, float* c, int n) {
  int row = INDEX, column = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// A few heavy blocks, whose threads each walk a long piece of their own.
extern "C" __global__ void pieces(const unsigned* in, unsigned* sums, int length) {
  int start = INDEX * length;
  unsigned sum = 0;
  for (int k = 0; k < length; k++) sum += in[start + k];
  sums[INDEX] = sum;
}

// An array of structs.
struct Particle { float x, y, z, vx, vy, vz, mass, charge; };
extern "C" __global__ void particles(Particle* all, float step, int n) {
  int i = INDEX;
  if (i >= n) return;
  Particle p = all[i];
  p.vy -= 9.8f * step;
  p.x += p.vx * step, p.y += p.vy * step, p.z += p.vz * step;
  all[i] = p;
}

// Probes of a hash table of 2^20 keys.
extern "C" __global__ void insert(const unsigned* keys, unsigned* table, unsigned* found, int n) {
  int i = INDEX;
  if (i >= n) return;
  unsigned key = keys[i] | 1, at = key * 2654435761u >> 12;
  for (unsigned old; (old = atomicCAS(&table[at], 0u, key)) != 0 && old != key;) at = (at + 1) & 0xfffff;
  found[i] = table[at];
}

// Blocks of 8 threads that share memory.
extern "C" __global__ void tiny_blocks(const unsigned* in, unsigned* out) {
  __shared__ unsigned words[8];
  words[threadIdx.x] = in[INDEX];
  __syncthreads();
  out[INDEX] = words[7 - threadIdx.x];
}
