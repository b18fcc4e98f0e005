// Sobol's points, in the order of Gray's code.
namespace draws {

// As in rand/sobol.rs.
struct Points {
  // 64 for each dimension. A sequence of 32 bits takes the top halves of the first 32.
  const Count* vectors;
  void* to;
  Count first, count;
  double mean, deviation;
  Kind kind;
  int is_double, is_wide;
};

// The upper half is the lower one's mirror, which keeps the tail's precision.
template <class Real, class Uniform> __device__ Real by_inverse(const Points& points, Count bits, Uniform uniform) {
  const bool is_upper = (points.is_wide ? bits : bits >> 32 << 32) > 1ull << 63;
  const Real lower = normcdfinv(uniform(is_upper ? ~bits : bits));
  const Real normal = fma(is_upper ? -lower : lower, Real(points.deviation), Real(points.mean));
  return points.kind == NORMAL ? normal : exp(normal);
}

}  // namespace draws

// A row of blocks for each dimension.
extern "C" __global__ void __launch_bounds__(256) sobol_generate(draws::Points points) {
  using namespace draws;
  const auto as_float = [](Count bits) { return uniform(unsigned(bits >> 32)); };
  const auto as_double = [&](Count bits) {
    return points.is_wide ? (long long)(bits >> 11) * 0x1p-53 + 0x1p-54 : unsigned(bits >> 32) * 0x1p-32 + 0x1p-33;
  };
  for (Count point = blockIdx.x * blockDim.x + threadIdx.x; point < points.count; point += gridDim.x * blockDim.x) {
    const Count index = (points.first + point) & (points.is_wide ? ~0ull : ~0u), at = blockIdx.y * points.count + point;
    const Count* vector = points.vectors + 64 * blockIdx.y;
    Count bits = 0;
    for (Count gray = index ^ index >> 1; gray; gray >>= 1, vector++) bits ^= *vector & -(gray & 1);

    if (points.kind == BITS && points.is_double) {
      ((Count*)points.to)[at] = bits;
    } else if (points.kind == BITS) {
      ((unsigned*)points.to)[at] = unsigned(bits >> 32);
    } else if (!points.is_double) {
      ((float*)points.to)[at] = points.kind == UNIFORM ? as_float(bits) : by_inverse<float>(points, bits, as_float);
    } else if (points.kind == UNIFORM) {
      ((double*)points.to)[at] = as_double(bits) + (points.is_wide ? 0 : 0x1p-33);
    } else {
      ((double*)points.to)[at] = by_inverse<double>(points, bits, as_double);
    }
  }
}
