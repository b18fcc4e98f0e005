// A kernel so small that launching it is all the cost. Its sums count the launches that ran.
extern "C" __global__ void add(const unsigned* a, const unsigned* b, unsigned* sum, unsigned n) {
  unsigned i = threadIdx.x;
  if (i < n) sum[i] += a[i] + b[i];
}
