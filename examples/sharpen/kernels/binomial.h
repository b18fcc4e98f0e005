#pragma once

// A blur of five taps, 1 4 6 4 1, along each axis.
constexpr int RADIUS = 2;
constexpr int TOTAL_WEIGHT = 16 * 16;

__device__ inline int weight(int offset) {
  return offset == 0 ? 6 : offset == 1 || offset == -1 ? 4 : 1;
}
