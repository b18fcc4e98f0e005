// An unsharp mask. It uses only integers, so that every device gives the same picture.
#include "binomial.h"

constexpr int TILE = 16;
constexpr int PADDED = TILE + 2 * RADIUS;

// A block of TILE x TILE threads does one tile of channel blockIdx.z.
extern "C" __global__ void sharpen(const unsigned short* in, unsigned short* out, int width,
                                   int height, int channels, int white, int percent) {
  __shared__ int tile[PADDED][PADDED];
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE, channel = blockIdx.z;
  int tx = threadIdx.x, ty = threadIdx.y;

  // Past an edge, the picture repeats its last pixel.
  for (int i = ty * TILE + tx; i < PADDED * PADDED; i += TILE * TILE) {
    int x = min(max(left + i % PADDED - RADIUS, 0), width - 1);
    int y = min(max(top + i / PADDED - RADIUS, 0), height - 1);
    tile[i / PADDED][i % PADDED] = in[(y * width + x) * channels + channel];
  }
  __syncthreads();

  if (left + tx >= width || top + ty >= height) return;
  int blurred = 0;
  for (int dy = -RADIUS; dy <= RADIUS; dy++)
    for (int dx = -RADIUS; dx <= RADIUS; dx++)
      blurred += weight(dy) * weight(dx) * tile[ty + RADIUS + dy][tx + RADIUS + dx];
  int value = tile[ty + RADIUS][tx + RADIUS];
  int detail = (value * TOTAL_WEIGHT - blurred) / TOTAL_WEIGHT;
  out[((top + ty) * width + left + tx) * channels + channel] =
      min(max(value + int((long long)detail * percent / 100), 0), white);
}
