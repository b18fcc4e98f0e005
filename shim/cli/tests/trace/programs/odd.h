// Calls that no tracer has heard of, with every way of passing a value.
struct Large { long words[40]; };
struct Pair { long first, second; };
struct Floats { double first, second; };
typedef double Wide __attribute__((vector_size(32)));

extern "C" {
long cuMany(long, long, long, long, long, long, long, long, long, long, long, long, long, long);
Floats cuFloats(double, float, double, double, double, double, double, double, double, float);
Large cuLarge(int, Large);
Pair cuPair(Pair);
long double cuExtended(long double);
double cuVariadic(int, ...);
__attribute__((target("avx"))) Wide cuWide(Wide);
int cuCallBack(void (*)());
int cuInit(unsigned);
int cuOuter();
}
