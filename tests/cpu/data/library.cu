// What every back end has of the C++ library, and a spelling that only NVRTC knows by itself.
#include <algorithm>
#include <limits>
#include <utility>

template <class T> using Limits = std::numeric_limits<T>;
static_assert(Limits<int>::min() == -2147483648LL && Limits<const unsigned>::max() == 4294967295U);
static_assert(Limits<int64_t>::digits == 63 && Limits<uint8_t>::digits == 8 && Limits<size_t>::max() + 1 == 0);
static_assert(Limits<float>::min() > 0 && Limits<float>::lowest() == -Limits<float>::max());
static_assert(1 + Limits<double>::epsilon() > 1 && Limits<double>::is_signed && !Limits<unsigned>::is_signed);
static_assert(std::min(3, 2) == 2 && std::max(3.0, 2.0) == 3 && std::clamp(9, 1, 4) == 4);

__global__ void uses_the_library(unsigned* out) {
  unsigned t = threadIdx.x, low = std::max(t, 40u), high = std::min(t, 40u);
  std::swap(low, high);
  constexpr float infinite = Limits<float>::infinity();
  using namespace std;
  out[t] = min(high - low, 30u) + (t + infinite > Limits<float>::max()) + isnan(Limits<double>::quiet_NaN());
}

__global__ void aligns(unsigned* out) {
  __shared__ alignas(64) char bytes[3];
  __shared__ alignas(float4) char more[3];
  out[threadIdx.x] = (size_t)bytes % 64 + (size_t)more % 16 + 1;
}
