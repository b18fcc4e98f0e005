// The runtime API's C++ forms, which take typed pointers, variables and kernels.
#pragma once
#include <cuda_runtime_api.h>

inline cudaPitchedPtr make_cudaPitchedPtr(void* memory, size_t pitch, size_t width, size_t height) {
  return {memory, pitch, width, height};
}
inline cudaPos make_cudaPos(size_t x, size_t y, size_t z) { return {x, y, z}; }
inline cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) { return {width, height, depth}; }

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreateWithFlags(event, flags);
}
inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph, cudaGraphNode_t*, char*, size_t) {
  return cudaGraphInstantiate(instance, graph, 0);
}
inline cudaError_t cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph, cudaGraphNode_t* at_fault,
                                       cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info = {};
  const cudaError_t status = cudaGraphExecUpdate(instance, graph, &info);
  if (at_fault) *at_fault = info.errorNode;
  if (result) *result = info.result;
  return status;
}

// CUDA 13's forms. An edge's data only lets two kernels overlap, so every edge has the default.
inline cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  return cudaMemAdvise_v2(memory, bytes, advice, location);
}
inline cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, cudaMemLocation location, unsigned flags,
                                        cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync_v2(memory, bytes, location, flags, stream);
}
inline cudaError_t __gpushim_default_edges(cudaError_t status, cudaGraphEdgeData* edges, const size_t* count) {
  for (size_t at = 0; status == cudaSuccess && edges && at < *count; at++) edges[at] = cudaGraphEdgeData();
  return status;
}
inline cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    const cudaGraphEdgeData*, size_t count, cudaGraphNodeParams* any) {
  return cudaGraphAddNode(node, graph, after, count, any);
}
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            const cudaGraphEdgeData*, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, const cudaGraphEdgeData*, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, count);
}
inline cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     cudaGraphEdgeData* edges, size_t* count) {
  return __gpushim_default_edges(cudaGraphGetEdges(graph, from, to, count), edges, count);
}
inline cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges,
                                                size_t* count) {
  return __gpushim_default_edges(cudaGraphNodeGetDependencies(node, nodes, count), edges, count);
}
inline cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                  cudaGraphEdgeData* edges, size_t* count) {
  return __gpushim_default_edges(cudaGraphNodeGetDependentNodes(node, nodes, count), edges, count);
}
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                            cudaGraph_t* graph, const cudaGraphNode_t** last,
                                            const cudaGraphEdgeData** edges, size_t* count) {
  if (edges) *edges = nullptr;
  return cudaStreamGetCaptureInfo(stream, status, id, graph, last, count);
}
inline cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                       const cudaGraphEdgeData*, size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, nodes, count, flags);
}

template <class T> cudaError_t cudaMalloc(T** memory, size_t bytes) { return cudaMalloc((void**)memory, bytes); }
template <class T> cudaError_t cudaMallocPitch(T** memory, size_t* pitch, size_t width, size_t height) {
  return cudaMallocPitch((void**)memory, pitch, width, height);
}
template <class T> cudaError_t cudaMallocManaged(T** memory, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return cudaMallocManaged((void**)memory, bytes, flags);
}
template <class T> cudaError_t cudaHostAlloc(T** memory, size_t bytes, unsigned flags) {
  return cudaHostAlloc((void**)memory, bytes, flags);
}
template <class T> cudaError_t cudaMallocHost(T** memory, size_t bytes, unsigned flags = 0) {
  return cudaHostAlloc((void**)memory, bytes, flags);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T** on_device, void* memory, unsigned flags) {
  return cudaHostGetDevicePointer((void**)on_device, memory, flags);
}
template <class T> cudaError_t cudaMallocAsync(T** memory, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync((void**)memory, bytes, stream);
}
template <class T>
cudaError_t cudaMallocFromPoolAsync(T** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)memory, bytes, pool, stream);
}
template <class T> cudaError_t cudaMallocAsync(T** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return cudaMallocFromPoolAsync((void**)memory, bytes, pool, stream);
}

template <class T> cudaError_t cudaGetSymbolAddress(void** memory, const T& symbol) {
  return cudaGetSymbolAddress(memory, (const void*)&symbol);
}
template <class T> cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
  return cudaGetSymbolSize(bytes, (const void*)&symbol);
}
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, from, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, from, bytes, offset, kind, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(to, (const void*)&symbol, bytes, offset, kind);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
  return cudaMemcpyFromSymbolAsync(to, (const void*)&symbol, bytes, offset, kind, stream);
}

// A graph's calls that copy a variable. What comes before the copy's own parameters differs.
#define __GPUSHIM_LIST(...) __VA_ARGS__
#define __GPUSHIM_SYMBOL_NODE(name, parameters, ...)                                                             \
  template <class T>                                                                                             \
  cudaError_t name##ToSymbol(__GPUSHIM_LIST parameters, const T& symbol, const void* from, size_t bytes,         \
                             size_t offset, cudaMemcpyKind kind) {                                               \
    return name##ToSymbol(__VA_ARGS__, (const void*)&symbol, from, bytes, offset, kind);                         \
  }                                                                                                              \
  template <class T>                                                                                             \
  cudaError_t name##FromSymbol(__GPUSHIM_LIST parameters, void* to, const T& symbol, size_t bytes, size_t offset, \
                               cudaMemcpyKind kind) {                                                            \
    return name##FromSymbol(__VA_ARGS__, to, (const void*)&symbol, bytes, offset, kind);                         \
  }
__GPUSHIM_SYMBOL_NODE(cudaGraphAddMemcpyNode,
                      (cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count), node,
                      graph, after, count)
__GPUSHIM_SYMBOL_NODE(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t node), node)
__GPUSHIM_SYMBOL_NODE(cudaGraphExecMemcpyNodeSetParams, (cudaGraphExec_t instance, cudaGraphNode_t node), instance, node)
#undef __GPUSHIM_SYMBOL_NODE
#undef __GPUSHIM_LIST

template <class Kernel>
cudaError_t cudaLaunchKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes = 0,
                             cudaStream_t stream = 0) {
  return cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}
template <class Kernel>
cudaError_t cudaLaunchCooperativeKernel(Kernel* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes = 0, cudaStream_t stream = 0) {
  return cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return [&](Parameters... converted) {
    void* addresses[] = {(void*)&converted..., nullptr};
    return cudaLaunchKernelExC(config, (const void*)kernel, addresses);
  }(static_cast<Arguments&&>(arguments)...);
}

template <class Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
template <class Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel* kernel, cudaFuncCache config) {
  return cudaFuncSetCacheConfig((const void*)kernel, config);
}
template <class Kernel> cudaError_t cudaFuncSetSharedMemConfig(Kernel* kernel, cudaSharedMemConfig config) {
  return cudaFuncSetSharedMemConfig((const void*)kernel, config);
}
template <class Kernel> cudaError_t cudaFuncGetName(const char** name, Kernel* kernel) {
  return cudaFuncGetName(name, (const void*)kernel);
}
template <class Kernel> cudaError_t cudaGetKernel(cudaKernel_t* handle, Kernel* kernel) {
  return cudaGetKernel(handle, (const void*)kernel);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel kernel, int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads, shared_bytes);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, Kernel kernel, int threads,
                                                                   size_t shared_bytes, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel, threads, shared_bytes,
                                                                flags);
}
template <class Kernel>
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, Kernel* kernel, int blocks, int threads) {
  return cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, (const void*)kernel, blocks, threads);
}

// The largest block that keeps the most threads on a multiprocessor, and the grid that fills the device.
template <class Bytes, class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* best_grid, int* best_block, Kernel kernel,
                                                           Bytes shared_bytes_for, int limit = 0) {
  int device, multiprocessors;
  cudaFuncAttributes attributes;
  if (auto error = cudaGetDevice(&device)) return error;
  if (auto error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device)) return error;
  if (auto error = cudaFuncGetAttributes(&attributes, (const void*)kernel)) return error;
  if (limit == 0 || limit > attributes.maxThreadsPerBlock) limit = attributes.maxThreadsPerBlock;
  *best_grid = *best_block = 0;
  for (int threads = limit, most = 0, blocks; threads > 0; threads = (threads - 1) / 32 * 32) {
    if (auto error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes_for(threads)))
      return error;
    if (blocks * threads <= most) continue;
    most = blocks * threads;
    *best_grid = blocks * multiprocessors;
    *best_block = threads;
  }
  return cudaSuccess;
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* best_grid, int* best_block, Kernel kernel, size_t shared_bytes = 0,
                                               int limit = 0) {
  const auto constant = [=](int) { return shared_bytes; };
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(best_grid, best_block, kernel, constant, limit);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSizeWithFlags(int* best_grid, int* best_block, Kernel kernel,
                                                        size_t shared_bytes = 0, int limit = 0, unsigned flags = 0) {
  if (flags > cudaOccupancyDisableCachingOverride) return cudaErrorInvalidValue;
  return cudaOccupancyMaxPotentialBlockSize(best_grid, best_block, kernel, shared_bytes, limit);
}
