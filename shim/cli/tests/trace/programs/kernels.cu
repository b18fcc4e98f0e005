namespace demo {
template <int N> __global__ void nothing() {}
template __global__ void nothing<4>();
}  // namespace demo
