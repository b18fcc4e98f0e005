// The common forms of `mma` on the CPU. The lanes hand their registers to the image's runtime, which
// multiplies whole tiles as vectors.
#pragma once
#include <gpushim/ptx/types.h>

namespace __gpushim::ptx {

// The worker's own. Once a warp has met, no other runs until it waits for something else.
extern "C" __device__ __attribute__((const)) u32 (*gpushim_pure_tile_registers())[32];

// `depth` is how many registers a lane has of B.
template <class Left, class Right, int depth, bool gives_halves> struct WholeTile {
  static constexpr bool exists = false;
};
#define __GPUSHIM_TILE(Left, Right, depth, gives_halves)                                                \
  extern "C" __device__ void gpushim_cpu_product_##Left##_##Right##_##depth##_##gives_halves();         \
  template <> struct WholeTile<Left, Right, depth, gives_halves> {                                      \
    static constexpr bool exists = true;                                                                \
    static __GPUSHIM_DEVICE void multiply() { gpushim_cpu_product_##Left##_##Right##_##depth##_##gives_halves(); } \
  };
#define __GPUSHIM_TILES(Left, Right, gives_halves) __GPUSHIM_TILE(Left, Right, 1, gives_halves) __GPUSHIM_TILE(Left, Right, 2, gives_halves)
__GPUSHIM_TILES(f16, f16, true)
__GPUSHIM_TILES(f16, f16, false)
__GPUSHIM_TILES(bf16, bf16, false)
__GPUSHIM_TILES(tf32, tf32, false)
__GPUSHIM_TILES(s8, s8, false)
__GPUSHIM_TILES(s8, u8, false)
__GPUSHIM_TILES(u8, s8, false)
__GPUSHIM_TILES(u8, u8, false)
#undef __GPUSHIM_TILES
#undef __GPUSHIM_TILE

template <class Tile, int depth, class Totals>
__GPUSHIM_DEVICE Totals multiply_whole(Vector<u32, 2 * depth> a, Vector<u32, depth> b, Totals c) {
  constexpr int first_of_b = 4, first_of_c = 6, count = sizeof c / 4;
  auto sums = bit_cast<Vector<u32, count>>(c);
  auto registers = gpushim_pure_tile_registers();
  warp_sync(~0u);
#pragma unroll
  for (int index = 0; index < 4; index++) {
    if (index < 2 * depth) registers[index][lane()] = a[index];
    if (index < depth) registers[first_of_b + index][lane()] = b[index];
    if (index < count) registers[first_of_c + index][lane()] = sums[index];
  }
  warp_sync(~0u);
  if (lane() == 0) Tile::multiply();
  warp_sync(~0u);
#pragma unroll
  for (int index = 0; index < count; index++) sums[index] = registers[first_of_c + index][lane()];
  return bit_cast<Totals>(sums);
}

extern "C" __device__ void gpushim_cpu_product_f64_f64_1_false();

__GPUSHIM_DEVICE Vector<f64, 2> multiply_whole(Vector<f64, 1> a, Vector<f64, 1> b, Vector<f64, 2> c) {
  f64* mine = (f64*)gpushim_pure_tile_registers() + lane();
  warp_sync(~0u);
  mine[0] = a[0], mine[32] = b[0], mine[64] = c[0], mine[96] = c[1];
  warp_sync(~0u);
  if (lane() == 0) gpushim_cpu_product_f64_f64_1_false();
  warp_sync(~0u);
  return {mine[64], mine[96]};
}

}  // namespace __gpushim::ptx
