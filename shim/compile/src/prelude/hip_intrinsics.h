// The intrinsics of CUDA that some release of HIP lacks, or gives another meaning.
//
// An added function is a template, so that HIP's own takes precedence where there is one.
#pragma once

#include <gpushim/prelude/rounding.h>
#include <gpushim/prelude/short_atomic.h>

#define GPUSHIM_FUNCTION template <class = void> GPUSHIM_INLINE

#define GPUSHIM_EXTREMES(prefix, Integer)                                                \
  GPUSHIM_FUNCTION Integer prefix##min(Integer a, Integer b) { return a < b ? a : b; }   \
  GPUSHIM_FUNCTION Integer prefix##max(Integer a, Integer b) { return a > b ? a : b; }
GPUSHIM_EXTREMES(u, unsigned)
GPUSHIM_EXTREMES(ll, long long)
GPUSHIM_EXTREMES(ull, unsigned long long)

// HIP 5's calls a function that later compilers no longer have.
#define __frsqrt_rn(x) ((float)rsqrt((double)(float)(x)))

GPUSHIM_FUNCTION float __tanhf(float x) { return tanhf(x); }
GPUSHIM_FUNCTION void __trap() { __builtin_trap(); }
GPUSHIM_FUNCTION void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1); }

GPUSHIM_FUNCTION int __dp4a(int a, int b, int sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
  return sum;
}
GPUSHIM_FUNCTION unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int shift = 0; shift < 32; shift += 8) sum += (uint8_t)(a >> shift) * (uint8_t)(b >> shift);
  return sum;
}

// Loads and stores with a hint for NVIDIA's caches. The trailing pack makes them lose to HIP's.
#define GPUSHIM_LOAD(name) \
  template <class T, class... None> GPUSHIM_INLINE T name(const T* address, None...) { return *address; }
#define GPUSHIM_STORE(name) \
  template <class T, class Value> GPUSHIM_INLINE void name(T* address, Value value) { *address = value; }
GPUSHIM_LOAD(__ldg)
GPUSHIM_LOAD(__ldca)
GPUSHIM_LOAD(__ldcg)
GPUSHIM_LOAD(__ldcs)
GPUSHIM_LOAD(__ldlu)
GPUSHIM_STORE(__stwb)
GPUSHIM_STORE(__stcg)
GPUSHIM_STORE(__stcs)
GPUSHIM_STORE(__stwt)

GPUSHIM_FUNCTION long long atomicMin(long long* address, long long value) {
  return __atomic_fetch_min(address, value, __ATOMIC_RELAXED);
}
GPUSHIM_FUNCTION long long atomicMax(long long* address, long long value) {
  return __atomic_fetch_max(address, value, __ATOMIC_RELAXED);
}
GPUSHIM_FUNCTION unsigned short atomicCAS(unsigned short* address, unsigned short expected, unsigned short value) {
  return gpushim::detail::update_short(address, [=](unsigned short old) { return old == expected ? value : old; });
}

// An atomic for the block is served by the one for the device.
#define GPUSHIM_FOR_BLOCK(name) \
  template <class T, class... Values> GPUSHIM_INLINE T name##_block(T* address, Values... values) { return name(address, (T)values...); }
GPUSHIM_FOR_BLOCK(atomicAdd)
GPUSHIM_FOR_BLOCK(atomicSub)
GPUSHIM_FOR_BLOCK(atomicExch)
GPUSHIM_FOR_BLOCK(atomicMin)
GPUSHIM_FOR_BLOCK(atomicMax)
GPUSHIM_FOR_BLOCK(atomicInc)
GPUSHIM_FOR_BLOCK(atomicDec)
GPUSHIM_FOR_BLOCK(atomicCAS)
GPUSHIM_FOR_BLOCK(atomicAnd)
GPUSHIM_FOR_BLOCK(atomicOr)
GPUSHIM_FOR_BLOCK(atomicXor)

// Some releases of HIP round these to nearest whatever the name says.
#define GPUSHIM_ROUNDED(mode, value) gpushim::detail::to_float(gpushim::detail::mode, value)
#define GPUSHIM_ROUNDED_INTEGER(mode, Integer, value) \
  GPUSHIM_ROUNDED(mode, gpushim::detail::to_odd_double<Integer>(value))
#define __double2float_rz(x) GPUSHIM_ROUNDED(rz, x)
#define __double2float_rd(x) GPUSHIM_ROUNDED(rd, x)
#define __double2float_ru(x) GPUSHIM_ROUNDED(ru, x)
#define __int2float_rz(x) GPUSHIM_ROUNDED_INTEGER(rz, int, x)
#define __int2float_rd(x) GPUSHIM_ROUNDED_INTEGER(rd, int, x)
#define __int2float_ru(x) GPUSHIM_ROUNDED_INTEGER(ru, int, x)
#define __uint2float_rz(x) GPUSHIM_ROUNDED_INTEGER(rz, unsigned, x)
#define __uint2float_rd(x) GPUSHIM_ROUNDED_INTEGER(rd, unsigned, x)
#define __uint2float_ru(x) GPUSHIM_ROUNDED_INTEGER(ru, unsigned, x)
#define __ll2float_rz(x) GPUSHIM_ROUNDED_INTEGER(rz, long long, x)
#define __ll2float_rd(x) GPUSHIM_ROUNDED_INTEGER(rd, long long, x)
#define __ll2float_ru(x) GPUSHIM_ROUNDED_INTEGER(ru, long long, x)
#define __ull2float_rz(x) GPUSHIM_ROUNDED_INTEGER(rz, unsigned long long, x)
#define __ull2float_rd(x) GPUSHIM_ROUNDED_INTEGER(rd, unsigned long long, x)
#define __ull2float_ru(x) GPUSHIM_ROUNDED_INTEGER(ru, unsigned long long, x)
