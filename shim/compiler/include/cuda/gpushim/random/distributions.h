// Uniform numbers in (0, 1], normal ones by Box and Muller's method or, for Sobol's points, by inversion,
// and log-normal ones. Each takes as many words from the stream as cuRAND's does.
#pragma once
#include <gpushim/random/philox.h>
#include <gpushim/random/sobol.h>
#include <gpushim/random/xorwow.h>

namespace __gpushim {
namespace random {

__GPUSHIM_DEVICE float uniform(unsigned word) { return word * 0x1p-32f + 0x1p-33f; }
__GPUSHIM_DEVICE double uniform(unsigned first, unsigned second) {
#pragma clang fp contract(off)
  return (long long)(1ull * second << 21 ^ first) * 0x1p-53 + 0x1p-54;
}

__GPUSHIM_DEVICE float2 normal(unsigned for_radius, unsigned for_angle) {
  constexpr float step = 0x1p-32f * 6.2831855f;
  float radius = sqrtf(-2 * logf(uniform(for_radius))), sine, cosine;
  __sincosf(__builtin_fmaf(for_angle, step, step / 2), &sine, &cosine);
  return {radius * sine, radius * cosine};
}
__GPUSHIM_DEVICE double2 normal(uint4 words) {
  double radius = sqrt(-2 * log(uniform(words.x, words.y))), sine, cosine;
  sincospi(2 * uniform(words.z, words.w), &sine, &cosine);
  return {radius * sine, radius * cosine};
}

__GPUSHIM_DEVICE float2 log_normal(float2 normal, float mean, float deviation) {
  return {expf(__builtin_fmaf(normal.x, deviation, mean)), expf(__builtin_fmaf(normal.y, deviation, mean))};
}
__GPUSHIM_DEVICE double2 log_normal(double2 normal, double mean, double deviation) {
  return {exp(__builtin_fma(normal.x, deviation, mean)), exp(__builtin_fma(normal.y, deviation, mean))};
}

__GPUSHIM_DEVICE uint4 four_words(curandStatePhilox4_32_10* state) { return curand4(state); }
__GPUSHIM_DEVICE uint4 four_words(curandStateXORWOW* state) { return {curand(state), curand(state), curand(state), curand(state)}; }

// Normal numbers come in pairs. A state keeps the second for the next call, if that is of the same kind.
enum Spare { no_spare, normal_spare, log_normal_spare };

template <class Floating, class Draw> __GPUSHIM_DEVICE Floating one_of_pair(Spare kind, int& kept, Floating& spare, Draw draw) {
  if (kept == kind) {
    kept = no_spare;
    return spare;
  }
  auto pair = draw();
  kept = kind, spare = pair.y;
  return pair.x;
}

// The middle of the part of (0, 1) that a point stands for.
__GPUSHIM_DEVICE float middle(unsigned point, float) { return uniform(point); }
__GPUSHIM_DEVICE double middle(unsigned point, double) { return point * 0x1p-32 + 0x1p-33; }
__GPUSHIM_DEVICE float middle(unsigned long long point, float) { return uniform(unsigned(point >> 32)); }
__GPUSHIM_DEVICE double middle(unsigned long long point, double) { return (long long)(point >> 11) * 0x1p-53 + 0x1p-54; }

// The upper half is the lower one's mirror, which keeps the tail's precision.
template <class Real, class Word> __GPUSHIM_DEVICE Real normal_at(Word point) {
  const bool is_upper = point > Word(-1) / 2 + 1;
  const Real distance = Real(1.4142135623730951) * erfcinv(2 * middle(is_upper ? ~point : point, Real()));
  return is_upper ? distance : -distance;
}

}  // namespace random
}  // namespace __gpushim

#define __GPUSHIM_DISTRIBUTIONS(State)                                                                      \
  __GPUSHIM_DEVICE float curand_uniform(State* state) { return __gpushim::random::uniform(curand(state)); } \
  __GPUSHIM_DEVICE float2 curand_normal2(State* state) {                                                    \
    unsigned first = curand(state);                                                                         \
    return __gpushim::random::normal(first, curand(state));                                                 \
  }                                                                                                         \
  __GPUSHIM_DEVICE double2 curand_normal2_double(State* state) {                                            \
    return __gpushim::random::normal(__gpushim::random::four_words(state));                                 \
  }                                                                                                         \
  __GPUSHIM_FROM_NORMAL_PAIRS(State, float, )                                                               \
  __GPUSHIM_FROM_NORMAL_PAIRS(State, double, _double)
#define __GPUSHIM_FROM_NORMAL_PAIRS(State, Real, suffix)                                                                   \
  __GPUSHIM_DEVICE Real##2 curand_log_normal2##suffix(State* state, Real mean, Real deviation) {                           \
    return __gpushim::random::log_normal(curand_normal2##suffix(state), mean, deviation);                                  \
  }                                                                                                                        \
  __GPUSHIM_DEVICE Real curand_normal##suffix(State* state) {                                                              \
    return one_of_pair(__gpushim::random::normal_spare, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,     \
                       [=] { return curand_normal2##suffix(state); });                                                     \
  }                                                                                                                        \
  __GPUSHIM_DEVICE Real curand_log_normal##suffix(State* state, Real mean, Real deviation) {                               \
    return one_of_pair(__gpushim::random::log_normal_spare, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, \
                       [=] { return curand_log_normal2##suffix(state, mean, deviation); });                                \
  }
__GPUSHIM_DISTRIBUTIONS(curandStateXORWOW)
__GPUSHIM_DISTRIBUTIONS(curandStatePhilox4_32_10)
#undef __GPUSHIM_FROM_NORMAL_PAIRS
#undef __GPUSHIM_DISTRIBUTIONS

__GPUSHIM_DEVICE double curand_uniform_double(curandStateXORWOW* state) {
  unsigned first = curand(state);
  return __gpushim::random::uniform(first, curand(state));
}

// Philox's single double has only 32 random bits. Its forms of two and four have 53.
__GPUSHIM_DEVICE double curand_uniform_double(curandStatePhilox4_32_10* state) { return (curand(state) + 1.0) * 0x1p-32; }
__GPUSHIM_DEVICE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  uint4 words = curand4(state);
  return {__gpushim::random::uniform(words.x, words.y), __gpushim::random::uniform(words.z, words.w)};
}
__GPUSHIM_DEVICE double4 curand_uniform4_double(curandStatePhilox4_32_10* state) {
  double2 low = curand_uniform2_double(state), high = curand_uniform2_double(state);
  return {low.x, low.y, high.x, high.y};
}
__GPUSHIM_DEVICE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  using __gpushim::random::uniform;
  uint4 words = curand4(state);
  return {uniform(words.x), uniform(words.y), uniform(words.z), uniform(words.w)};
}

__GPUSHIM_DEVICE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  uint4 words = curand4(state);
  float2 low = __gpushim::random::normal(words.x, words.y), high = __gpushim::random::normal(words.z, words.w);
  return {low.x, low.y, high.x, high.y};
}
__GPUSHIM_DEVICE double4 curand_normal4_double(curandStatePhilox4_32_10* state) {
  double2 low = curand_normal2_double(state), high = curand_normal2_double(state);
  return {low.x, low.y, high.x, high.y};
}

#define __GPUSHIM_LOG_NORMAL4(Real, suffix)                                                                         \
  __GPUSHIM_DEVICE Real##4 curand_log_normal4##suffix(curandStatePhilox4_32_10* state, Real mean, Real deviation) { \
    Real##4 normal = curand_normal4##suffix(state);                                                                 \
    Real##2 low = __gpushim::random::log_normal(Real##2{normal.x, normal.y}, mean, deviation);                      \
    Real##2 high = __gpushim::random::log_normal(Real##2{normal.z, normal.w}, mean, deviation);                     \
    return {low.x, low.y, high.x, high.y};                                                                          \
  }
__GPUSHIM_LOG_NORMAL4(float, )
__GPUSHIM_LOG_NORMAL4(double, _double)
#undef __GPUSHIM_LOG_NORMAL4

__GPUSHIM_DEVICE float curand_uniform(curandStateSobol32* state) { return __gpushim::random::middle(curand(state), 0.f); }
__GPUSHIM_DEVICE float curand_uniform(curandStateSobol64* state) { return __gpushim::random::middle(curand(state), 0.f); }
__GPUSHIM_DEVICE double curand_uniform_double(curandStateSobol32* state) { return (curand(state) + 1.0) * 0x1p-32; }
__GPUSHIM_DEVICE double curand_uniform_double(curandStateSobol64* state) { return __gpushim::random::middle(curand(state), 0.); }

#define __GPUSHIM_BY_INVERSION(State, Real, suffix)                                                                       \
  __GPUSHIM_DEVICE Real curand_normal##suffix(State* state) { return __gpushim::random::normal_at<Real>(curand(state)); } \
  __GPUSHIM_DEVICE Real curand_log_normal##suffix(State* state, Real mean, Real deviation) {                              \
    return exp(fma(curand_normal##suffix(state), deviation, mean));                                                       \
  }
__GPUSHIM_BY_INVERSION(curandStateSobol32, float, )
__GPUSHIM_BY_INVERSION(curandStateSobol32, double, _double)
__GPUSHIM_BY_INVERSION(curandStateSobol64, float, )
__GPUSHIM_BY_INVERSION(curandStateSobol64, double, _double)
#undef __GPUSHIM_BY_INVERSION
