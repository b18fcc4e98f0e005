// cuRAND's device API: the generators XORWOW, Philox and Sobol, with cuRAND's streams and states.
#pragma once
#include <gpushim/random/philox.h>
#include <gpushim/random/sobol.h>
#include <gpushim/random/xorwow.h>
#if defined(__CUDA__) || defined(__HIP__)
#include <gpushim/random/distributions.h>
#endif

#define CURAND_2POW32_INV 0x1p-32f
#define CURAND_2POW32_INV_DOUBLE 0x1p-32
#define CURAND_2POW53_INV_DOUBLE 0x1p-53
#define CURAND_2POW32_INV_2PI (0x1p-32f * 6.2831855f)

// The rest would not give cuRAND's numbers, so using it is an error.
#ifdef __clang__
#define __GPUSHIM_NO_GENERATOR(name)                                                                                  \
  struct __attribute__((unavailable("gpushim has only XORWOW, Philox and plain Sobol, except on NVIDIA GPUs"))) name; \
  typedef name name##_t __attribute__((unavailable("gpushim has only XORWOW, Philox and plain Sobol, except on NVIDIA GPUs")));
__GPUSHIM_NO_GENERATOR(curandStateMRG32k3a)
__GPUSHIM_NO_GENERATOR(curandStateMtgp32)
__GPUSHIM_NO_GENERATOR(curandStateScrambledSobol32)
__GPUSHIM_NO_GENERATOR(curandStateScrambledSobol64)
#undef __GPUSHIM_NO_GENERATOR

#define __GPUSHIM_NO_DISTRIBUTION(Result, name)                                     \
  template <class State, class Parameter> __device__ Result name(State*, Parameter) \
      __attribute__((unavailable("gpushim has no discrete distributions, except on NVIDIA GPUs")));
__GPUSHIM_NO_DISTRIBUTION(unsigned, curand_poisson)
__GPUSHIM_NO_DISTRIBUTION(uint4, curand_poisson4)
__GPUSHIM_NO_DISTRIBUTION(unsigned, curand_discrete)
__GPUSHIM_NO_DISTRIBUTION(uint4, curand_discrete4)
#undef __GPUSHIM_NO_DISTRIBUTION
#endif
