// What a kernel has of the C library. Each function overloads the machine's own.
#pragma once
#pragma clang system_header
#include <gpushim/primitives.h>

#ifndef NULL
#define NULL __null
#endif

extern "C" {

// clang packs printf's arguments, and calls vprintf without saying that it needs it.
__device__ int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
__device__ inline __attribute__((used, nodebug)) int vprintf(const char* format, const char* arguments) {
  return __gpushim::print(format, arguments);
}
__device__ inline __attribute__((used, nodebug)) void __cxa_pure_virtual() { __gpushim::trap(); }

__GPUSHIM_DEVICE void* malloc(size_t bytes) { return __gpushim::allocate(bytes); }
__GPUSHIM_DEVICE void free(void* memory) { __gpushim::release(memory); }
__GPUSHIM_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
__GPUSHIM_DEVICE void* memset(void* to, int byte, size_t bytes) { return __builtin_memset(to, byte, bytes); }

// The name that the machine's <assert.h> calls.
[[noreturn]] __GPUSHIM_DEVICE void __assert_fail(const char* text, const char* file, unsigned line, const char*) {
  __gpushim::assertion_failed(text, file, line);
}

// Nanoseconds stand for cycles.
__GPUSHIM_DEVICE long clock() { return __gpushim::nanoseconds(); }
__GPUSHIM_DEVICE long long clock64() { return __gpushim::nanoseconds(); }

// A graph's condition is a word of memory, and its handle the address.
__GPUSHIM_DEVICE void cudaGraphSetConditional(unsigned long long handle, unsigned value) { *(unsigned*)handle = value; }

[[noreturn]] __GPUSHIM_DEVICE void __trap() { __gpushim::trap(); }
__GPUSHIM_DEVICE void __brkpt() { __gpushim::trap(); }
}

#define __GPUSHIM_NEW(brackets)                                                                     \
  __GPUSHIM_DEVICE void* operator new brackets(size_t bytes) { return malloc(bytes ? bytes : 1); } \
  __GPUSHIM_DEVICE void* operator new brackets(size_t, void* place) noexcept { return place; }     \
  __GPUSHIM_DEVICE void operator delete brackets(void* memory) noexcept { free(memory); }          \
  __GPUSHIM_DEVICE void operator delete brackets(void* memory, size_t) noexcept { free(memory); }  \
  __GPUSHIM_DEVICE void operator delete brackets(void*, void*) noexcept {}
__GPUSHIM_NEW()
__GPUSHIM_NEW([])
#undef __GPUSHIM_NEW

// A macro, so that the trap is on the caller's line.
#define __trap() __builtin_trap()

namespace std {
using ::clock, ::free, ::malloc, ::memcpy, ::memset, ::printf;
}

#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) ((__VA_ARGS__) ? void() : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif
