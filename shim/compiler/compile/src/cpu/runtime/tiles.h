// A warp's `mma` as one call. The include tree's ptx/mma.h has the registers' layout,
// and ptx/dot.h the arithmetic, which is done here for a row of sums at once.
#pragma once

#include "runtime.h"

namespace gpushim::tiles {

#define GPUSHIM_FLAT inline __attribute__((always_inline))

template <class Element> using Eight = Element __attribute__((ext_vector_type(8)));
template <class To, class From> GPUSHIM_FLAT Eight<To> to(From from) { return __builtin_convertvector(from, Eight<To>); }
template <class To, class From> GPUSHIM_FLAT Eight<To> as(From from) { return __builtin_bit_cast(Eight<To>, from); }

// Each register of each lane. The sums are read from `c`, and written there.
struct alignas(64) Registers {
  unsigned a[4][32], b[2][32], c[4][32];
};

// Each gives one element of every word, as a float.
struct f16 {
  static constexpr int per_word = 2, least = -14;
  static GPUSHIM_FLAT Eight<float> part(Eight<unsigned> words, int index) {
    return to<float>(as<_Float16>(to<unsigned short>(words >> 16 * index)));
  }
};
struct bf16 {
  static constexpr int per_word = 2, least = -126;
  static GPUSHIM_FLAT Eight<float> part(Eight<unsigned> words, int index) { return as<float>(words >> 16 * index << 16); }
};
struct tf32 {
  static constexpr int per_word = 1, least = -126;
  static GPUSHIM_FLAT Eight<float> part(Eight<unsigned> words, int) { return as<float>(words & ~0x1fffu); }
};
template <class Word> struct Bytes {
  static constexpr int per_word = 4, least = 0;
  static GPUSHIM_FLAT Eight<float> part(Eight<unsigned> words, int index) {
    return to<float>(as<int>(as<Word>(words << (24 - 8 * index)) >> 24));
  }
};
using s8 = Bytes<int>;
using u8 = Bytes<unsigned>;

GPUSHIM_FLAT Eight<int> exponents(Eight<float> reals, int least) {
  return reals == 0 ? Eight<int>(-300) : __builtin_elementwise_max((as<int>(reals) >> 23 & 255) - 127, Eight<int>(least));
}

// Rounds toward zero. With `to_odd`, the last bit then says whether anything was lost.
GPUSHIM_FLAT Eight<float> truncated(Eight<double> exact, bool to_odd) {
  const Eight<float> near = to<float>(exact);
  const Eight<double> size = __builtin_elementwise_abs(exact), near_size = __builtin_elementwise_abs(to<double>(near));
  const Eight<int> bits = as<int>(near) + to<int>((near_size > size) & (size < 0x1p128));
  return as<float>(to_odd ? bits | (to<int>(near_size != size) & 1) : bits);
}

// A row of eight has the even columns and then the odd ones, as a quad's registers do.
template <class Left, class Right, int depth, bool gives_halves> GPUSHIM_FLAT void multiply(Registers& registers) {
  constexpr int per_word = Left::per_word, length = 4 * depth * per_word;
  union { Eight<float> eight[4]; float one[32]; } a[2 * depth][per_word];
  union { Eight<int> eight[4]; int one[32]; } a_exponents[2 * depth][per_word];
  Eight<float> b[length];
  Eight<double> wide_b[length];
  Eight<int> b_exponents[length];
  for (int which = 0; which < 2 * depth; which++)
    for (int lanes = 0; lanes < 4; lanes++)
#pragma unroll
      for (int index = 0; index < per_word; index++) {
        const auto reals = a[which][index].eight[lanes] = Left::part(((Eight<unsigned>*)registers.a[which])[lanes], index);
        if (per_word < 4) a_exponents[which][index].eight[lanes] = exponents(reals, Left::least);
      }
  for (int word = 0; word < 4 * depth; word++) {
    const unsigned* first = registers.b[word / 4] + word % 4;
    const Eight<unsigned> words = {first[0], first[8], first[16], first[24], first[4], first[12], first[20], first[28]};
#pragma unroll
    for (int index = 0; index < per_word; index++) {
      const int k = word * per_word + index;
      b[k] = Right::part(words, index);
      if (per_word < 4) wide_b[k] = to<double>(b[k]), b_exponents[k] = exponents(b[k], Right::least);
    }
  }

  for (int row = 0; row < 16; row++) {
    const auto in_row = [row](auto& matrix, int k) __attribute__((always_inline)) {
      return matrix[k / per_word / 4 * 2 + row / 8][k % per_word].one[row % 8 * 4 + k / per_word % 4];
    };
    using Four = unsigned __attribute__((ext_vector_type(4)));
    Four& even = ((Four*)registers.c[gives_halves ? row / 8 : row / 8 * 2])[row % 8];
    Four& odd = gives_halves ? even : ((Four*)registers.c[row / 8 * 2 + 1])[row % 8];
    Eight<unsigned> c;
    c.lo = even, c.hi = gives_halves ? odd >> 16 : odd;

    if constexpr (per_word == 4) {
      // A float holds these sums exactly. Several hide each other's latency.
      Eight<float> sums[4] = {};
#pragma unroll
      for (int k = 0; k < length; k++) sums[k % 4] += in_row(a, k) * b[k];
      c += as<unsigned>(to<int>(sums[0] + sums[1] + (sums[2] + sums[3])));
    } else {
      const Eight<float> addend = gives_halves ? f16::part(c, 0) : as<float>(c);
      Eight<int> top = __builtin_elementwise_max(exponents(addend, gives_halves ? -14 : -126), Eight<int>(gives_halves ? -21 : -133));
#pragma unroll
      for (int k = 0; k < length; k++) top = __builtin_elementwise_max(top, in_row(a_exponents, k) + b_exponents[k]);
      const Eight<double> scale = as<double>(to<long long>(1023 + 25 - top) << 52);
      Eight<double> sum = __builtin_elementwise_trunc(scale * to<double>(addend));
#pragma unroll
      for (int k = 0; k < length; k++) sum += __builtin_elementwise_trunc(double(in_row(a, k)) * wide_b[k] * scale);
      const Eight<float> total = truncated(sum * as<double>(to<long long>(1023 - 25 + top) << 52), gives_halves);
      const unsigned magnitude = gives_halves ? 0x7fff : 0x7fffffff;
      if constexpr (gives_halves) c = to<unsigned>(as<unsigned short>(to<_Float16>(total)));
      else c = as<unsigned>(total);
      c = total != total ? Eight<unsigned>(magnitude) : (c & magnitude) == 0 ? Eight<unsigned>(0) : c;
    }
    if (gives_halves) even = c.lo | c.hi << 16;
    else even = c.lo, odd = c.hi;
  }
}

// Doubles come as 8 x 8 sums of four products. Each takes the room of two registers.
struct f64;
template <> GPUSHIM_FLAT void multiply<f64, f64, 1, false>(Registers& registers) {
  using Four = double __attribute__((ext_vector_type(4)));
  double* const a = (double*)&registers;
  for (int side = 0; side < 2; side++) {
    const double* b = a + 32 + 4 * side;
    Four columns[4], *c = (Four*)(a + 64 + 32 * side);
#pragma unroll
    for (int k = 0; k < 4; k++) columns[k] = {b[k], b[8 + k], b[16 + k], b[24 + k]};
    for (int row = 0; row < 8; row++)
#pragma unroll
      for (int k = 0; k < 4; k++) c[row] = __builtin_elementwise_fma(Four(a[4 * row + k]), columns[k], c[row]);
  }
}

#undef GPUSHIM_FLAT

static __thread Registers registers;

template <class Left, class Right, int depth, bool gives_halves>
#ifdef __x86_64__
__attribute__((target("avx2,fma,f16c")))
#endif
void multiply_widely() { multiply<Left, Right, depth, gives_halves>(registers); }

// The image's table instantiates those that its kernels call. Tensor cores flush nothing.
template <class Left, class Right, int depth, bool gives_halves> void product() {
  if (active->code->flushes) flush_subnormals(false);
  if (simd_for(active->call) >= GPUSHIM_CPU_SIMD_AVX2) multiply_widely<Left, Right, depth, gives_halves>();
  else multiply<Left, Right, depth, gives_halves>(registers);
  if (active->code->flushes) flush_subnormals(true);
}

}  // namespace gpushim::tiles

extern "C" void* gpushim_pure_tile_registers() { return &gpushim::tiles::registers; }
