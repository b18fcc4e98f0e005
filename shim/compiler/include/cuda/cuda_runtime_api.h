// The runtime API's functions. Those that gpushim's runtime lacks are here so that host code parses;
// a program that calls one fails to link.
#pragma once
// Programs test for this, to learn whether the functions are there.
#define __CUDA_RUNTIME_API_H__
#include <builtin_types.h>
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <gpushim/runtime/per_thread.h>
#endif

#define CUDARTAPI

#define __GPUSHIM_CALL __GPUSHIM_C cudaError_t
#define __GPUSHIM_STREAM cudaStream_t stream __GPUSHIM_DEFAULT(0)

// Errors and versions
__GPUSHIM_C const char* cudaGetErrorName(cudaError_t error);
__GPUSHIM_C const char* cudaGetErrorString(cudaError_t error);
__GPUSHIM_CALL cudaGetLastError(void);
__GPUSHIM_CALL cudaPeekAtLastError(void);
__GPUSHIM_CALL cudaDriverGetVersion(int* version);
__GPUSHIM_CALL cudaRuntimeGetVersion(int* version);
__GPUSHIM_CALL cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
    cudaDriverEntryPointQueryResult* found __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
    unsigned long long flags, cudaDriverEntryPointQueryResult* found __GPUSHIM_DEFAULT(0));

// Devices
__GPUSHIM_CALL cudaGetDeviceCount(int* count);
__GPUSHIM_CALL cudaGetDevice(int* device);
__GPUSHIM_CALL cudaSetDevice(int device);
__GPUSHIM_CALL cudaInitDevice(int device, unsigned device_flags, unsigned flags);
__GPUSHIM_CALL cudaChooseDevice(int* device, const cudaDeviceProp* wanted);
__GPUSHIM_CALL cudaGetDeviceFlags(unsigned* flags);
__GPUSHIM_CALL cudaSetDeviceFlags(unsigned flags);
__GPUSHIM_CALL cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
__GPUSHIM_CALL cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
__GPUSHIM_CALL cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to);
__GPUSHIM_CALL cudaDeviceGetPCIBusId(char* id, int length, int device);
__GPUSHIM_CALL cudaDeviceGetByPCIBusId(int* device, const char* id);
__GPUSHIM_CALL cudaDeviceGetLimit(size_t* value, cudaLimit limit);
__GPUSHIM_CALL cudaDeviceSetLimit(cudaLimit limit, size_t value);
__GPUSHIM_CALL cudaDeviceGetCacheConfig(cudaFuncCache* config);
__GPUSHIM_CALL cudaDeviceSetCacheConfig(cudaFuncCache config);
__GPUSHIM_CALL cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config);
__GPUSHIM_CALL cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config);
__GPUSHIM_CALL cudaDeviceGetStreamPriorityRange(int* least, int* greatest);
__GPUSHIM_CALL cudaDeviceCanAccessPeer(int* can, int device, int peer);
__GPUSHIM_CALL cudaDeviceEnablePeerAccess(int peer, unsigned flags);
__GPUSHIM_CALL cudaDeviceDisablePeerAccess(int peer);
__GPUSHIM_CALL cudaDeviceSynchronize(void);
__GPUSHIM_CALL cudaDeviceReset(void);
__GPUSHIM_CALL cudaThreadSynchronize(void);
__GPUSHIM_CALL cudaThreadExit(void);
__GPUSHIM_CALL cudaCtxResetPersistingL2Cache(void);

// Allocating
__GPUSHIM_CALL cudaMalloc(void** memory, size_t bytes);
__GPUSHIM_CALL cudaMallocPitch(void** memory, size_t* pitch, size_t width, size_t height);
__GPUSHIM_CALL cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent);
__GPUSHIM_CALL cudaMallocManaged(void** memory, size_t bytes,
    unsigned flags __GPUSHIM_DEFAULT(cudaMemAttachGlobal));
__GPUSHIM_CALL cudaMallocHost(void** memory, size_t bytes);
__GPUSHIM_CALL cudaHostAlloc(void** memory, size_t bytes, unsigned flags);
__GPUSHIM_CALL cudaMallocAsync(void** memory, size_t bytes, cudaStream_t stream);
__GPUSHIM_CALL cudaMallocFromPoolAsync(void** memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream);
__GPUSHIM_CALL cudaFree(void* memory);
__GPUSHIM_CALL cudaFreeHost(void* memory);
__GPUSHIM_CALL cudaFreeAsync(void* memory, cudaStream_t stream);
__GPUSHIM_CALL cudaHostRegister(void* memory, size_t bytes, unsigned flags);
__GPUSHIM_CALL cudaHostUnregister(void* memory);
__GPUSHIM_CALL cudaHostGetDevicePointer(void** on_device, void* memory, unsigned flags);
__GPUSHIM_CALL cudaHostGetFlags(unsigned* flags, void* memory);
__GPUSHIM_CALL cudaMemGetInfo(size_t* free, size_t* total);
__GPUSHIM_CALL cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
__GPUSHIM_CALL cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, int device);
__GPUSHIM_CALL cudaMemPrefetchAsync(const void* memory, size_t bytes, int device, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemAdvise_v2(const void* memory, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location);
__GPUSHIM_CALL cudaMemPrefetchAsync_v2(const void* memory, size_t bytes, cudaMemLocation location, unsigned flags,
    __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemRangeGetAttributes(void** values, size_t* value_bytes, cudaMemRangeAttribute* attributes,
    size_t count, const void* memory, size_t bytes);
__GPUSHIM_CALL cudaMemRangeGetAttribute(void* value, size_t value_bytes, cudaMemRangeAttribute attribute,
    const void* memory, size_t bytes);
__GPUSHIM_CALL cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* memory);
__GPUSHIM_CALL cudaIpcOpenMemHandle(void** memory, cudaIpcMemHandle_t handle, unsigned flags);
__GPUSHIM_CALL cudaIpcCloseMemHandle(void* memory);
__GPUSHIM_CALL cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device);
__GPUSHIM_CALL cudaDeviceGetMemPool(cudaMemPool_t* pool, int device);
__GPUSHIM_CALL cudaDeviceSetMemPool(int device, cudaMemPool_t pool);
__GPUSHIM_CALL cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
__GPUSHIM_CALL cudaMemPoolDestroy(cudaMemPool_t pool);
__GPUSHIM_CALL cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
__GPUSHIM_CALL cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
__GPUSHIM_CALL cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses, size_t count);
__GPUSHIM_CALL cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept);

// Copying and filling
__GPUSHIM_CALL cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes);
__GPUSHIM_CALL cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
    __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
    size_t height, cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
    size_t height, cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpy3D(const cudaMemcpy3DParms* copy);
__GPUSHIM_CALL cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemset(void* to, int value, size_t bytes);
__GPUSHIM_CALL cudaMemsetAsync(void* to, int value, size_t bytes, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height);
__GPUSHIM_CALL cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent);
__GPUSHIM_CALL cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, __GPUSHIM_STREAM);

// Variables
__GPUSHIM_CALL cudaGetSymbolAddress(void** memory, const void* symbol);
__GPUSHIM_CALL cudaGetSymbolSize(size_t* bytes, const void* symbol);
__GPUSHIM_CALL cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes,
    size_t offset __GPUSHIM_DEFAULT(0), cudaMemcpyKind kind __GPUSHIM_DEFAULT(cudaMemcpyHostToDevice));
__GPUSHIM_CALL cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset __GPUSHIM_DEFAULT(0),
    cudaMemcpyKind kind __GPUSHIM_DEFAULT(cudaMemcpyDeviceToHost));
__GPUSHIM_CALL cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
    cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
    cudaMemcpyKind kind, __GPUSHIM_STREAM);

// Arrays, textures and surfaces
__GPUSHIM_C cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind);
__GPUSHIM_CALL cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
    size_t height __GPUSHIM_DEFAULT(0), unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format, cudaExtent extent,
    unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* format,
    cudaExtent extent, unsigned levels, unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t levels, unsigned level);
__GPUSHIM_CALL cudaFreeArray(cudaArray_t array);
__GPUSHIM_CALL cudaFreeMipmappedArray(cudaMipmappedArray_t array);
__GPUSHIM_CALL cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
    cudaArray_t array);
__GPUSHIM_CALL cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array);
__GPUSHIM_CALL cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
    cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
    cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
    cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
    cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
    size_t height, cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
    size_t width, size_t height, cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
    size_t width, size_t height, cudaMemcpyKind kind);
__GPUSHIM_CALL cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
    size_t width, size_t height, cudaMemcpyKind kind, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
    size_t from_x, size_t from_y, size_t width, size_t height,
    cudaMemcpyKind kind __GPUSHIM_DEFAULT(cudaMemcpyDeviceToDevice));
__GPUSHIM_CALL cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view);
__GPUSHIM_CALL cudaDestroyTextureObject(cudaTextureObject_t texture);
__GPUSHIM_CALL cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource);
__GPUSHIM_CALL cudaDestroySurfaceObject(cudaSurfaceObject_t surface);
__GPUSHIM_CALL cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture);
__GPUSHIM_CALL cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture);
__GPUSHIM_CALL cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface);

// Streams and events
__GPUSHIM_CALL cudaStreamCreate(cudaStream_t* stream);
__GPUSHIM_CALL cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
__GPUSHIM_CALL cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority);
__GPUSHIM_CALL cudaStreamDestroy(cudaStream_t stream);
__GPUSHIM_CALL cudaStreamGetFlags(cudaStream_t stream, unsigned* flags);
__GPUSHIM_CALL cudaStreamGetPriority(cudaStream_t stream, int* priority);
__GPUSHIM_CALL cudaStreamGetId(cudaStream_t stream, unsigned long long* id);
__GPUSHIM_CALL cudaStreamGetDevice(cudaStream_t stream, int* device);
__GPUSHIM_CALL cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue* value);
__GPUSHIM_CALL cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute,
    const cudaStreamAttrValue* value);
__GPUSHIM_CALL cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from);
__GPUSHIM_CALL cudaStreamQuery(cudaStream_t stream);
__GPUSHIM_CALL cudaStreamSynchronize(cudaStream_t stream);
__GPUSHIM_CALL cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
    unsigned flags);
__GPUSHIM_CALL cudaStreamAttachMemAsync(cudaStream_t stream, void* memory, size_t bytes __GPUSHIM_DEFAULT(0),
    unsigned flags __GPUSHIM_DEFAULT(cudaMemAttachSingle));
__GPUSHIM_CALL cudaEventCreate(cudaEvent_t* event);
__GPUSHIM_CALL cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
__GPUSHIM_CALL cudaEventDestroy(cudaEvent_t event);
__GPUSHIM_CALL cudaEventRecord(cudaEvent_t event, __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaEventRecordWithFlags(cudaEvent_t event, __GPUSHIM_STREAM, unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaEventQuery(cudaEvent_t event);
__GPUSHIM_CALL cudaEventSynchronize(cudaEvent_t event);
__GPUSHIM_CALL cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

// Launching. clang makes a call of one of the first two from `<<< >>>`.
__GPUSHIM_CALL cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes __GPUSHIM_DEFAULT(0), __GPUSHIM_STREAM);
__GPUSHIM_C unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block,
    size_t shared_bytes __GPUSHIM_DEFAULT(0), __GPUSHIM_STREAM);
__GPUSHIM_CALL cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
    cudaStream_t stream);
__GPUSHIM_CALL cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
    size_t shared_bytes, cudaStream_t stream);
__GPUSHIM_CALL cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments);
__GPUSHIM_CALL cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data);
__GPUSHIM_CALL cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel);
__GPUSHIM_CALL cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value);
__GPUSHIM_CALL cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache config);
__GPUSHIM_CALL cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig config);
__GPUSHIM_CALL cudaFuncGetName(const char** name, const void* kernel);
__GPUSHIM_CALL cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel);
__GPUSHIM_CALL cudaGetKernel(cudaKernel_t* handle, const void* kernel);
__GPUSHIM_CALL cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
    size_t shared_bytes);
__GPUSHIM_CALL cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
    size_t shared_bytes, unsigned flags);
__GPUSHIM_CALL cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* kernel, int blocks,
    int threads);

// Capturing
__GPUSHIM_CALL cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
__GPUSHIM_CALL cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
    const cudaGraphEdgeData* edges, size_t count, cudaStreamCaptureMode mode);
__GPUSHIM_CALL cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
__GPUSHIM_CALL cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
__GPUSHIM_CALL cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
    unsigned long long* id __GPUSHIM_DEFAULT(0), cudaGraph_t* graph __GPUSHIM_DEFAULT(0),
    const cudaGraphNode_t** last __GPUSHIM_DEFAULT(0), size_t* count __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
    unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode);

// Graphs and their edges
__GPUSHIM_CALL cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
__GPUSHIM_CALL cudaGraphClone(cudaGraph_t* copy, cudaGraph_t graph);
__GPUSHIM_CALL cudaGraphNodeFindInClone(cudaGraphNode_t* twin, cudaGraphNode_t node, cudaGraph_t copy);
__GPUSHIM_CALL cudaGraphDestroy(cudaGraph_t graph);
__GPUSHIM_CALL cudaGraphDestroyNode(cudaGraphNode_t node);
__GPUSHIM_CALL cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
    size_t count);
__GPUSHIM_CALL cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
    size_t count);
__GPUSHIM_CALL cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
__GPUSHIM_CALL cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count);
__GPUSHIM_CALL cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count);
__GPUSHIM_CALL cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
__GPUSHIM_CALL cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count);
__GPUSHIM_CALL cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type);
__GPUSHIM_CALL cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned flags);

// Nodes. Most sorts have three calls, which add one, change it, and change it in an instance.
#define __GPUSHIM_NEW_NODE cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count
#define __GPUSHIM_NODE(add, set, ...)                                                            \
  __GPUSHIM_CALL cudaGraphAdd##add(__GPUSHIM_NEW_NODE, __VA_ARGS__);                             \
  __GPUSHIM_CALL cudaGraph##set(cudaGraphNode_t node, __VA_ARGS__);                              \
  __GPUSHIM_CALL cudaGraphExec##set(cudaGraphExec_t instance, cudaGraphNode_t node, __VA_ARGS__);
__GPUSHIM_NODE(KernelNode, KernelNodeSetParams, const cudaKernelNodeParams* launch)
__GPUSHIM_NODE(MemcpyNode, MemcpyNodeSetParams, const cudaMemcpy3DParms* copy)
__GPUSHIM_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, void* to, const void* from, size_t bytes, cudaMemcpyKind kind)
__GPUSHIM_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol, const void* symbol, const void* from, size_t bytes,
    size_t offset, cudaMemcpyKind kind)
__GPUSHIM_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol, void* to, const void* symbol, size_t bytes,
    size_t offset, cudaMemcpyKind kind)
__GPUSHIM_NODE(MemsetNode, MemsetNodeSetParams, const cudaMemsetParams* fill)
__GPUSHIM_NODE(HostNode, HostNodeSetParams, const cudaHostNodeParams* call)
__GPUSHIM_NODE(EventRecordNode, EventRecordNodeSetEvent, cudaEvent_t event)
__GPUSHIM_NODE(EventWaitNode, EventWaitNodeSetEvent, cudaEvent_t event)
__GPUSHIM_CALL cudaGraphAddNode(__GPUSHIM_NEW_NODE, cudaGraphNodeParams* any);
__GPUSHIM_CALL cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
    unsigned first_value __GPUSHIM_DEFAULT(0), unsigned flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaGraphAddEmptyNode(__GPUSHIM_NEW_NODE);
__GPUSHIM_CALL cudaGraphAddChildGraphNode(__GPUSHIM_NEW_NODE, cudaGraph_t child);
__GPUSHIM_CALL cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node, cudaGraph_t child);
__GPUSHIM_CALL cudaGraphAddMemAllocNode(__GPUSHIM_NEW_NODE, cudaMemAllocNodeParams* allocation);
__GPUSHIM_CALL cudaGraphAddMemFreeNode(__GPUSHIM_NEW_NODE, void* memory);
__GPUSHIM_CALL cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* launch);
__GPUSHIM_CALL cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy);
__GPUSHIM_CALL cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill);
__GPUSHIM_CALL cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* call);
__GPUSHIM_CALL cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* allocation);
__GPUSHIM_CALL cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* memory);
__GPUSHIM_CALL cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child);
__GPUSHIM_CALL cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event);
__GPUSHIM_CALL cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event);
__GPUSHIM_CALL cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value);
__GPUSHIM_CALL cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute, void* value);
__GPUSHIM_CALL cudaDeviceGraphMemTrim(int device);

// Instances
__GPUSHIM_CALL cudaGraphInstantiate(cudaGraphExec_t* instance, cudaGraph_t graph,
    unsigned long long flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
    unsigned long long flags __GPUSHIM_DEFAULT(0));
__GPUSHIM_CALL cudaGraphExecGetFlags(cudaGraphExec_t instance, unsigned long long* flags);
__GPUSHIM_CALL cudaGraphExecUpdate(cudaGraphExec_t instance, cudaGraph_t graph,
    cudaGraphExecUpdateResultInfo* result);
__GPUSHIM_CALL cudaGraphNodeSetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned enabled);
__GPUSHIM_CALL cudaGraphNodeGetEnabled(cudaGraphExec_t instance, cudaGraphNode_t node, unsigned* enabled);
__GPUSHIM_CALL cudaGraphExecDestroy(cudaGraphExec_t instance);
__GPUSHIM_CALL cudaGraphUpload(cudaGraphExec_t instance, cudaStream_t stream);
__GPUSHIM_CALL cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream);

#undef __GPUSHIM_NODE
#undef __GPUSHIM_NEW_NODE
#undef __GPUSHIM_STREAM
#undef __GPUSHIM_CALL
