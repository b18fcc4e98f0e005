// What serves cuBLAS and cuRAND where no vendor's library does. Run `generate` after a change.
#include "blas.cuh"
#include "rand.cuh"
#include "sobol.cuh"
