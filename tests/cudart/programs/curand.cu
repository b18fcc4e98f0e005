// cuRAND's numbers and statuses, from generators on the device and on the host.
#include <cuda_runtime.h>
#include <curand.h>
#include <curand_kernel.h>

#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

#define SHOW(...) printf("%s: %d\n", #__VA_ARGS__, int(__VA_ARGS__))

static void* memory;

// Bits and uniform numbers are exact. Normal ones go through a sine and a logarithm, and are shown to fewer digits.
template <class E, class Generate> void draw(bool on_host, size_t count, int digits, Generate generate) {
  // The last element must stay as it is.
  std::vector<E> values(count + 1, 5);
  size_t bytes = values.size() * sizeof(E);
  if (!on_host) cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice);
  int status = generate(on_host ? values.data() : (E*)memory);
  if (!on_host) cudaMemcpy(values.data(), memory, bytes, cudaMemcpyDeviceToHost);
  double sum = 0;
  for (size_t i = 0; i <= count; i++) sum += double(values[i]) * (i % 7 + 1);
  printf(" %d [%.*g %.*g %.*g]", status, digits, double(values[0]), digits, double(values[count - !!count]), digits, sum);
}

// A step is a letter and a number: a seed, an offset, an ordering, dimensions, or how many values of one kind to draw.
static void play(curandRngType_t type, bool on_host, const char* steps) {
  curandGenerator_t g;
  printf("%d %s, %s:", type, on_host ? "host" : "device", steps);
  printf(" %d", on_host ? curandCreateGeneratorHost(&g, type) : curandCreateGenerator(&g, type));
  std::istringstream words(steps);
  char kind;
  for (unsigned long long n; words >> kind >> n;) switch (kind) {
      case 's': printf(" %d", curandSetPseudoRandomGeneratorSeed(g, n)); break;
      case 'o': printf(" %d", curandSetGeneratorOffset(g, n)); break;
      case 'r': printf(" %d", curandSetGeneratorOrdering(g, curandOrdering_t(n))); break;
      case 'd': printf(" %d", curandSetQuasiRandomGeneratorDimensions(g, n)); break;
      case 'B': draw<unsigned long long>(on_host, n, 17, [&](auto* to) { return curandGenerateLongLong(g, to, n); }); break;
      case 'g': printf(" %d", curandGenerateSeeds(g)); break;
      case 'b': draw<unsigned>(on_host, n, 17, [&](unsigned* to) { return curandGenerate(g, to, n); }); break;
      case 'u': draw<float>(on_host, n, 17, [&](float* to) { return curandGenerateUniform(g, to, n); }); break;
      case 'U': draw<double>(on_host, n, 17, [&](double* to) { return curandGenerateUniformDouble(g, to, n); }); break;
      case 'n': draw<float>(on_host, n, 3, [&](float* to) { return curandGenerateNormal(g, to, n, 10, 2); }); break;
      case 'N': draw<double>(on_host, n, 10, [&](double* to) { return curandGenerateNormalDouble(g, to, n, 10, 2); }); break;
      case 'l': draw<float>(on_host, n, 3, [&](float* to) { return curandGenerateLogNormal(g, to, n, 1, .5); }); break;
      case 'L': draw<double>(on_host, n, 10, [&](double* to) { return curandGenerateLogNormalDouble(g, to, n, 1, .5); }); break;
    }
  printf(" %d\n", curandDestroyGenerator(g));
}

static const char* const PLAYS[] = {
    "b5", "s1234 b300001 b3", "s18446744073709551557 u9001 u3", "s7 U270001 U3", "s7 n270002 n4", "s7 N9002 N4",
    "s7 l9002 L9002", "s7 b3 b3 u3 n4 U3 N4 l2 L2 b4", "s7 U1 b9001 N6 b270001 U5 b1", "s7 o5 b3", "s7 o262149 U6 b3",
    "s7 o4101 N8196 b2", "s7 o1 n6 b1", "s7 o3 L6 b1", "s7 o1099511627779 b5000", "s7 o18446744073709551000 b5",
    "s7 b3 s7 b3", "s7 b9001 s8 b3", "s7 U270001 s7 b3", "s7 n9002 s7 b3", "s7 o2 b3 o2 b2", "s7 U5000 o0 b3",
    "o2 s8 s7 b1", "s7 g0 b3 g0 b3", "s7 U270001 g0 b3", "s7 U270001 r101 b3", "s7 r100 b9001", "s7 r103 b9001",
    "s7 r201 r5 b1", "s7 n3 N1 l5 L7 b1", "s7 b0 n0 U0 b1",
};

static const char* const QUASI_PLAYS[] = {
    "b5 B5 b0 B0", "d3 b3003 B3003 u9 U9", "d2 u3 u6 g0 u2 d1 u2 r201 u2 d70 u700", "d20000 o77 u40000 U20000",
    "d3 o5 n3003 N3003 l33 L33", "o4294967294 U4 o18446744073709551614 U4", "s7 r101 d0 d20001 u2",
};

template <class State, class Word> __global__ void walk(Word* vectors, Word offset, double* to) {
  State state;
  curand_init(vectors, offset, &state);
  for (int round = 0; round < 4; round++, skipahead(Word(1000003), &state)) {
    *to++ = double(curand(&state)), *to++ = curand_uniform(&state), *to++ = curand_uniform_double(&state);
    *to++ = curand_normal_double(&state), *to++ = curand_log_normal_double(&state, 1, .5);
    *to++ = curand_normal(&state), *to++ = curand_log_normal(&state, 1, .5);
  }
}

template <class State, class Word, int bits> void sobol_in_a_kernel(Word (*vectors)[bits]) {
  unsigned long long digest = 0;
  for (int dimension = 0; dimension < 20000; dimension++)
    for (Word vector : vectors[dimension]) digest = (digest ^ digest >> 29) * 1000003 + vector;
  printf("a state has %zu bytes; all vectors: %llx\n", sizeof(State), digest);
  for (Word offset : {Word(0), Word(123456789), Word(-2)}) {
    double values[28], *to = (double*)memory + bits;
    cudaMemcpy(memory, vectors[9], sizeof *vectors, cudaMemcpyHostToDevice);
    walk<State><<<1, 1>>>((Word*)memory, offset, to);
    cudaMemcpy(values, to, sizeof values, cudaMemcpyDeviceToHost);
    for (int i = 0; i < 28; i++) printf(" %.*g", i % 7 < 3 ? 17 : i % 7 < 5 ? 10 : 4, values[i]);
    printf("\n");
  }
}

int main() {
  cudaMalloc(&memory, 4 << 20);
  for (auto type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10})
    for (const char* steps : PLAYS)
      for (bool on_host : {false, true}) play(type, on_host, steps);
  play(CURAND_RNG_PSEUDO_DEFAULT, false, "s7 b3");
  for (auto type : {CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64})
    for (const char* steps : QUASI_PLAYS)
      for (bool on_host : {false, true}) play(type, on_host, steps);
  play(CURAND_RNG_QUASI_DEFAULT, false, "b3");

  curandDirectionVectors32_t* narrow;
  curandDirectionVectors64_t* wide;
  SHOW(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  SHOW(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  SHOW(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  sobol_in_a_kernel<curandStateSobol32_t>(narrow);
  sobol_in_a_kernel<curandStateSobol64_t>(wide);

  curandGenerator_t g, other;
  cudaStream_t stream;
  unsigned bits[2];
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  SHOW(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT));
  SHOW(curandSetStream(g, stream));
  for (int round = 0; round < 3; round++) {
    cudaMemsetAsync(memory, 0, 4 << 20, stream);
    // A new seed must not reach work that is queued already.
    curandGenerate(g, (unsigned*)memory, 1 << 20);
    curandSetPseudoRandomGeneratorSeed(g, round);
  }
  cudaMemcpyAsync(bits, memory, sizeof bits, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  printf("in a stream: %u %u\n", bits[0], bits[1]);

  SHOW(curandCreateGenerator(&other, curandRngType_t(7)));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 2));
  SHOW(curandGenerateLongLong(g, (unsigned long long*)memory, 2));
  SHOW(curandGenerate(nullptr, (unsigned*)memory, 2));
  SHOW(curandSetPseudoRandomGeneratorSeed(nullptr, 2));
  SHOW(curandSetStream(nullptr, stream));
  SHOW(curandDestroyGenerator(nullptr));
  SHOW(curandDestroyGenerator(g));
  SHOW(cudaDeviceSynchronize());
}
