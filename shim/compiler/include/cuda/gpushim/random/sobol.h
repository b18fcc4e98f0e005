// One dimension of Sobol's points, in the order of Gray's code.
#pragma once

typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

typedef struct curandStateSobol32 {
  unsigned i, x, c;
  curandDirectionVectors32_t direction_vectors;
} curandStateSobol32_t;
typedef struct curandStateSobol64 {
  unsigned long long i, x, c;
  curandDirectionVectors64_t direction_vectors;
} curandStateSobol64_t;

#define __GPUSHIM_SOBOL(State, Word, bits)                                                               \
  __GPUSHIM_DEVICE void skipahead(Word count, State* state) {                                            \
    const Word index = state->i += count, gray = index ^ index >> 1;                                     \
    state->x = 0;                                                                                        \
    for (int bit = 0; bit < bits; bit++) state->x ^= state->direction_vectors[bit] & -(gray >> bit & 1); \
  }                                                                                                      \
  __GPUSHIM_DEVICE void curand_init(Word* vectors, Word offset, State* state) {                          \
    for (int bit = 0; bit < bits; bit++) state->direction_vectors[bit] = vectors[bit];                   \
    state->i = state->c = 0;                                                                             \
    skipahead(offset, state);                                                                            \
  }                                                                                                      \
  __GPUSHIM_DEVICE Word curand(State* state) {                                                           \
    const Word point = state->x;                                                                         \
    state->x ^= state->direction_vectors[__builtin_ctzll(++state->i | 1ull << (bits - 1))];              \
    return point;                                                                                        \
  }
__GPUSHIM_SOBOL(curandStateSobol32, unsigned, 32)
__GPUSHIM_SOBOL(curandStateSobol64, unsigned long long, 64)
#undef __GPUSHIM_SOBOL
