// cuRAND's host API.
#pragma once
#include <cuda_runtime.h>
#include <gpushim/host_api.h>

// Programs test this.
#define CURAND_H_
#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 3
#define CURAND_VER_PATCH 9
#define CURAND_VERSION 10309

typedef struct curandGenerator_st* curandGenerator_t;

typedef enum curandStatus {
  CURAND_STATUS_SUCCESS = 0, CURAND_STATUS_VERSION_MISMATCH = 100, CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_TYPE_ERROR, CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE, CURAND_STATUS_DOUBLE_PRECISION_REQUIRED, CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE, CURAND_STATUS_INITIALIZATION_FAILED, CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;
typedef enum curandRngType {
  CURAND_RNG_TEST = 0, CURAND_RNG_PSEUDO_DEFAULT = 100, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141, CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
  CURAND_RNG_QUASI_DEFAULT = 200, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SCRAMBLED_SOBOL32, CURAND_RNG_QUASI_SOBOL64,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64
} curandRngType_t;
typedef enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100, CURAND_ORDERING_PSEUDO_DEFAULT, CURAND_ORDERING_PSEUDO_SEEDED,
  CURAND_ORDERING_PSEUDO_LEGACY, CURAND_ORDERING_PSEUDO_DYNAMIC, CURAND_ORDERING_QUASI_DEFAULT = 201
} curandOrdering_t;
typedef enum curandDirectionVectorSet {
  CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101, CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6,
  CURAND_DIRECTION_VECTORS_64_JOEKUO6, CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6
} curandDirectionVectorSet_t;
typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

__GPUSHIM_C curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t** vectors, curandDirectionVectorSet_t set);
__GPUSHIM_C curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t** vectors, curandDirectionVectorSet_t set);
__GPUSHIM_C curandStatus_t curandGetVersion(int* version);
__GPUSHIM_C curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type);
__GPUSHIM_C curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type);
__GPUSHIM_C curandStatus_t curandDestroyGenerator(curandGenerator_t generator);
__GPUSHIM_C curandStatus_t curandGenerateSeeds(curandGenerator_t generator);

#define __GPUSHIM_CALL(name, ...) __GPUSHIM_C curandStatus_t name(curandGenerator_t generator, __VA_ARGS__);
__GPUSHIM_CALL(curandSetStream, cudaStream_t stream)
__GPUSHIM_CALL(curandSetPseudoRandomGeneratorSeed, unsigned long long seed)
__GPUSHIM_CALL(curandSetGeneratorOffset, unsigned long long offset)
__GPUSHIM_CALL(curandSetGeneratorOrdering, curandOrdering_t ordering)
__GPUSHIM_CALL(curandSetQuasiRandomGeneratorDimensions, unsigned dimensions)
__GPUSHIM_CALL(curandGenerate, unsigned* to, size_t count)
__GPUSHIM_CALL(curandGenerateLongLong, unsigned long long* to, size_t count)
__GPUSHIM_CALL(curandGenerateUniform, float* to, size_t count)
__GPUSHIM_CALL(curandGenerateUniformDouble, double* to, size_t count)
__GPUSHIM_CALL(curandGenerateNormal, float* to, size_t count, float mean, float deviation)
__GPUSHIM_CALL(curandGenerateNormalDouble, double* to, size_t count, double mean, double deviation)
__GPUSHIM_CALL(curandGenerateLogNormal, float* to, size_t count, float mean, float deviation)
__GPUSHIM_CALL(curandGenerateLogNormalDouble, double* to, size_t count, double mean, double deviation)
#undef __GPUSHIM_CALL
