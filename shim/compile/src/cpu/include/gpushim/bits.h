// Integer intrinsics, and reading one type's bits as another's.
#pragma once

namespace gpushim::cpu {

template <class To, class From>
__forceinline__ To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace gpushim::cpu

#define GPUSHIM_SAME_BITS(name, From, To) GPUSHIM_INTRINSIC To name(From x) { return gpushim::cpu::same_bits<To>(x); }
GPUSHIM_SAME_BITS(__float_as_int, float, int)
GPUSHIM_SAME_BITS(__float_as_uint, float, unsigned)
GPUSHIM_SAME_BITS(__int_as_float, int, float)
GPUSHIM_SAME_BITS(__uint_as_float, unsigned, float)
GPUSHIM_SAME_BITS(__double_as_longlong, double, long long)
GPUSHIM_SAME_BITS(__longlong_as_double, long long, double)
GPUSHIM_INTRINSIC int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
GPUSHIM_INTRINSIC int __double2loint(double x) { return __double_as_longlong(x); }
GPUSHIM_INTRINSIC double __hiloint2double(int high, int low) { return __longlong_as_double(1ull * high << 32 | unsigned(low)); }

GPUSHIM_INTRINSIC int __popc(unsigned x) { return __builtin_popcount(x); }
GPUSHIM_INTRINSIC int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
GPUSHIM_INTRINSIC int __clz(int x) { return x ? __builtin_clz(x) : 32; }
GPUSHIM_INTRINSIC int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
GPUSHIM_INTRINSIC int __ffs(int x) { return __builtin_ffs(x); }
GPUSHIM_INTRINSIC int __ffsll(long long x) { return __builtin_ffsll(x); }

GPUSHIM_INTRINSIC unsigned __brev(unsigned x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}
GPUSHIM_INTRINSIC unsigned long long __brevll(unsigned long long x) { return 1ull * __brev(x) << 32 | __brev(x >> 32); }

// The position of the `offset`th set bit, counting up or down from `base`.
GPUSHIM_INTRINSIC unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
  int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step)
    if (mask >> bit & 1 && (offset -= step) == 0) return bit;
  return ~0u;
}

GPUSHIM_INTRINSIC unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned long long bytes = 1ull * high << 32 | low;
  auto pick = [=](int place) { return unsigned(bytes >> 8 * (selector >> 4 * place & 7) & 0xff) << 8 * place; };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

#define GPUSHIM_FUNNEL(suffix, count)                                                        \
  GPUSHIM_INTRINSIC unsigned __funnelshift_l##suffix(unsigned low, unsigned high, unsigned shift) { \
    return (1ull * high << 32 | low) << (count) >> 32;                                       \
  }                                                                                          \
  GPUSHIM_INTRINSIC unsigned __funnelshift_r##suffix(unsigned low, unsigned high, unsigned shift) { \
    return (1ull * high << 32 | low) >> (count);                                             \
  }
GPUSHIM_FUNNEL(, shift % 32)
GPUSHIM_FUNNEL(c, shift < 32 ? shift : 32)

GPUSHIM_INTRINSIC int __mul24(int a, int b) { return 1u * (int(1u * a << 8) >> 8) * (int(1u * b << 8) >> 8); }
GPUSHIM_INTRINSIC unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
GPUSHIM_INTRINSIC int __mulhi(int a, int b) { return 1ll * a * b >> 32; }
GPUSHIM_INTRINSIC unsigned __umulhi(unsigned a, unsigned b) { return 1ull * a * b >> 32; }
GPUSHIM_INTRINSIC long long __mul64hi(long long a, long long b) { return __int128_t(a) * b >> 64; }
GPUSHIM_INTRINSIC unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }
GPUSHIM_INTRINSIC int __hadd(int a, int b) { return (1ll * a + b) >> 1; }
GPUSHIM_INTRINSIC int __rhadd(int a, int b) { return (1ll * a + b + 1) >> 1; }
GPUSHIM_INTRINSIC unsigned __uhadd(unsigned a, unsigned b) { return (1ull * a + b) >> 1; }
GPUSHIM_INTRINSIC unsigned __urhadd(unsigned a, unsigned b) { return (1ull * a + b + 1) >> 1; }
GPUSHIM_INTRINSIC unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }
GPUSHIM_INTRINSIC unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? 1u * a - b : 1u * b - a); }

// Dot products of the bytes, or of the halves with the low or high two bytes.
#define GPUSHIM_DOT_PRODUCTS(T, Shorts, Bytes)                                                           \
  GPUSHIM_INTRINSIC T __dp4a(Bytes a, Bytes b, T sum) { return 1u * sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
  GPUSHIM_INTRINSIC T __dp2a_lo(Shorts a, Bytes b, T sum) { return 1u * sum + a.x * b.x + a.y * b.y; }   \
  GPUSHIM_INTRINSIC T __dp2a_hi(Shorts a, Bytes b, T sum) { return 1u * sum + a.x * b.z + a.y * b.w; }   \
  GPUSHIM_ON_WORDS(__dp4a, T, Bytes, Bytes)                                                              \
  GPUSHIM_ON_WORDS(__dp2a_lo, T, Shorts, Bytes)                                                          \
  GPUSHIM_ON_WORDS(__dp2a_hi, T, Shorts, Bytes)
#define GPUSHIM_ON_WORDS(name, T, A, B) \
  GPUSHIM_INTRINSIC T name(T a, T b, T sum) { return name(gpushim::cpu::same_bits<A>(a), gpushim::cpu::same_bits<B>(b), sum); }
GPUSHIM_DOT_PRODUCTS(int, short2, char4)
GPUSHIM_DOT_PRODUCTS(unsigned, ushort2, uchar4)

namespace gpushim::cpu {

// Applies `operation` to each `Part` of two words, and keeps the low bits of each result.
template <class Part, class Operation>
__forceinline__ unsigned partwise(unsigned a, unsigned b, Operation operation) {
  constexpr int width = 8 * sizeof(Part);
  unsigned result = 0;
  for (int shift = 0; shift < 32; shift += width)
    result |= (operation(Part(a >> shift), Part(b >> shift)) & ((1u << width) - 1)) << shift;
  return result;
}

template <class Part>
__forceinline__ int saturated(int value) {
  constexpr int values = 1 << 8 * sizeof(Part), least = Part(-1) < 0 ? -values / 2 : 0;
  return value < least ? least : value >= least + values ? least + values - 1 : value;
}

}  // namespace gpushim::cpu

// Operations on the four bytes or two halves of a word: __vadd4, __vmaxu2 and so on.
#define GPUSHIM_PARTS(name, T, result)                                                  \
  GPUSHIM_INTRINSIC unsigned __v##name(unsigned a, unsigned b) {                        \
    typedef T Part;                                                                     \
    return gpushim::cpu::partwise<Part>(a, b, [](int x, int y) { return result; });     \
  }
#define GPUSHIM_WIDTHS(name, sign, result) GPUSHIM_PARTS(name##4, sign char, result) GPUSHIM_PARTS(name##2, sign short, result)
#define GPUSHIM_SIGNS(name, suffix, result) \
  GPUSHIM_WIDTHS(name##s##suffix, signed, result) GPUSHIM_WIDTHS(name##u##suffix, unsigned, result)
GPUSHIM_WIDTHS(add, unsigned, x + y)
GPUSHIM_WIDTHS(sub, unsigned, x - y)
GPUSHIM_WIDTHS(cmpeq, unsigned, -(x == y))
GPUSHIM_WIDTHS(cmpne, unsigned, -(x != y))
GPUSHIM_WIDTHS(avgu, unsigned, (x + y + 1) / 2)
GPUSHIM_SIGNS(add, s, gpushim::cpu::saturated<Part>(x + y))
GPUSHIM_SIGNS(sub, s, gpushim::cpu::saturated<Part>(x - y))
GPUSHIM_SIGNS(min, , x < y ? x : y)
GPUSHIM_SIGNS(max, , x > y ? x : y)
GPUSHIM_SIGNS(absdiff, , x > y ? x - y : y - x)
GPUSHIM_SIGNS(cmplt, , -(x < y))
GPUSHIM_SIGNS(cmple, , -(x <= y))
GPUSHIM_SIGNS(cmpgt, , -(x > y))
GPUSHIM_SIGNS(cmpge, , -(x >= y))
GPUSHIM_INTRINSIC unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }
GPUSHIM_INTRINSIC unsigned __vsadu2(unsigned a, unsigned b) { return __dp2a_lo(__vabsdiffu2(a, b), 0x0101u, 0u); }

namespace gpushim::cpu {

// Between float and the bits of a half, for the prelude's `__half`.
GPUSHIM_INTRINSIC float widen_half(unsigned short half) {
#ifdef __F16C__
  return same_bits<_Float16>(half);
#else
  unsigned magnitude = (half & 0x7fff) << 13;
  float value = magnitude >= 0x0f800000 ? __uint_as_float(magnitude | 0x7f800000)
                : magnitude >= 0x00800000 ? __uint_as_float(magnitude + 0x38000000)
                                          : (half & 0x3ff) * 0x1p-24f;
  return half & 0x8000 ? -value : value;
#endif
}

GPUSHIM_INTRINSIC unsigned short nearest_half(float value) {
  unsigned bits = __float_as_uint(value), magnitude = bits & 0x7fffffff, sign = bits >> 16 & 0x8000;
  if (magnitude > 0x7f800000) return 0x7fff;
#ifdef __F16C__
  return same_bits<unsigned short>(_Float16(value));
#else
  if (magnitude >= 0x47800000) return sign | 0x7c00;
  // Beside 0.5, a float's last bit is worth a subnormal half's, so the addition does the rounding.
  if (magnitude < 0x38800000) return sign | (__float_as_uint(__uint_as_float(magnitude) + 0.5f) - 0x3f000000);
  return sign | (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
#endif
}

}  // namespace gpushim::cpu
