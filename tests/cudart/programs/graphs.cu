// Graphs, by capture and by nodes. It is built with `--default-stream per-thread`.
#include "sections.h"

const cudaStreamCaptureMode global = cudaStreamCaptureModeGlobal;
const cudaMemcpyKind either = cudaMemcpyDefault;

__device__ int variable;
__global__ void negate(int* log, int) { *log = -*log; }

static cudaGraph_t new_graph() {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t instance = nullptr;
  OK(cudaGraphInstantiate(&instance, graph, flags));
  return instance;
}

static int run(cudaGraphExec_t instance, int* log) {
  OK(cudaGraphLaunch(instance, 0));
  return take(log);
}

static int state(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatus(3);
  OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

static void outline(cudaGraph_t graph) {
  cudaGraphNode_t nodes[16];
  size_t count = 16, roots = 0, edges = 0;
  int sorts[16] = {};
  OK(cudaGraphGetNodes(graph, nodes, &count));
  OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  for (size_t at = 0; at < count; at++) {
    cudaGraphNodeType sort;
    OK(cudaGraphNodeGetType(nodes[at], &sort));
    sorts[sort]++;
  }
  printf("%zu nodes, %zu roots, %zu edges; of each sort:", count, roots, edges);
  for (int sort = 0; sort < 12; sort++) printf(" %d", sorts[sort]);
  puts("");
}

struct Appending : cudaKernelNodeParams {
  int *log, digit;
  void* arguments[2] = {&log, &digit};

  Appending(int* log, int digit) : cudaKernelNodeParams{}, log(log), digit(digit) {
    func = (void*)append;
    gridDim = blockDim = 1;
    kernelParams = arguments;
  }
};

static cudaGraphNode_t add(cudaGraph_t graph, int* log, int digit, cudaGraphNode_t after = nullptr) {
  cudaGraphNode_t node = nullptr;
  const Appending launch(log, digit);
  OK(cudaGraphAddKernelNode(&node, graph, &after, after != nullptr, &launch));
  return node;
}

static int* shared_log;
static cudaStream_t shared_stream;

SECTION(per_thread) {
  int* log = shared_log = zeros();
  unsigned long long id = 0, other_id = 1;
  OK(cudaStreamGetId(0, &id));
  OK(cudaStreamGetId(cudaStreamPerThread, &other_id));
  VALUE(id == other_id);
  Gate gate(0);
  append<<<1, 1>>>(log, 2);
  on_another_thread([](void*) -> void* {
    append<<<1, 1>>>(shared_log, 1);
    VALUE(fetch(shared_log));
    return nullptr;
  });
  append<<<1, 1, 0, cudaStreamLegacy>>>(log, 3);
  gate.open();
  VALUE(take(log));
}

SECTION(capture) {
  int *log = zeros(2), *pinned, pageable = 0, answer = 0;
  OK(cudaMallocHost(&pinned, 4));
  const cudaStream_t side = new_stream();
  const cudaEvent_t fork = new_event(), join = new_event();
  cudaGraph_t graph;
  VALUE(state(0));
  SHOW(cudaStreamBeginCapture(0, global));
  OK(cudaMemcpyAsync(log, &pageable, 4, either));
  append<<<1, 1>>>(log, 2);
  OK(cudaEventRecord(fork));
  OK(cudaStreamWaitEvent(side, fork));
  VALUE(state(side));
  OK(cudaMemsetAsync(log + 1, 0, 4, side));
  append<<<1, 1, 0, side>>>(log + 1, 7);
  append<<<1, 1>>>(log, 3);
  OK(cudaEventRecord(join, side));
  OK(cudaStreamWaitEvent(0, join));
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last;
  size_t count = 0;
  SHOW(cudaStreamGetCaptureInfo(0, &status, nullptr, &graph, &last, nullptr, &count));
  VALUE(count);
  OK(cudaMemcpyAsync(pinned, log + 1, 4, either));
  OK(cudaLaunchHostFunc(0, [](void* pinned) { *(int*)pinned += 1; }, pinned));
  OK(cudaMemcpyAsync(&answer, log, 4, either));
  SHOW(cudaStreamEndCapture(0, &graph));
  VALUE(state(side));
  VALUE(take(log));
  outline(graph);
  const cudaGraphExec_t instance = instantiate(graph);
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphUpload(instance, side));
  for (pageable = 1; pageable <= 3; pageable++) {
    OK(cudaGraphLaunch(instance, side));
    OK(cudaStreamSynchronize(side));
    printf("%d and %d\n", answer, *pinned);
  }
  SHOW(cudaEventQuery(join));
  SHOW(cudaEventSynchronize(join));
  SHOW(cudaStreamWaitEvent(side, join));
  SHOW(cudaEventRecord(join));
  SHOW(cudaEventSynchronize(join));
  SHOW(cudaGraphExecDestroy(instance));

  // A capture can go on from a graph's nodes.
  graph = new_graph();
  cudaGraphNode_t first = add(graph, log, 1), second = add(graph, log, 2, first);
  SHOW(cudaStreamBeginCaptureToGraph(side, graph, &first, nullptr, 1, global));
  SHOW(cudaStreamUpdateCaptureDependencies(side, &second, nullptr, 1, cudaStreamSetCaptureDependencies));
  append<<<1, 1, 0, side>>>(log, 3);
  SHOW(cudaStreamEndCapture(side, &graph));
  outline(graph);
  take(log);
  VALUE(run(instantiate(graph), log));
}

// Makes a call in a capture, and shows what becomes of the capture.
#define WHILE_CAPTURING(mode, ...)                                              \
  do {                                                                          \
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode));            \
    append<<<1, 1, 0, stream>>>(log, 1);                                        \
    OK(cudaEventRecord(inside, stream));                                        \
    const cudaError_t status = (__VA_ARGS__);                                   \
    const int after = state(stream);                                            \
    printf(#mode ", %s: %s, state %d, then %s\n", #__VA_ARGS__, cudaGetErrorName(status), after, \
           cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));             \
  } while (0)

SECTION(misuse_of_capture) {
  int *log = zeros(), *memory = zeros(), local = 0;
  const cudaStream_t stream = shared_stream = new_stream(), side = new_stream();
  const cudaEvent_t inside = new_event(), outside = new_event();
  cudaGraph_t graph = new_graph(), other;
  add(graph, log, 1);
  const cudaGraphExec_t instance = instantiate(graph);
  cudaStreamCaptureStatus status_of_legacy;
  OK(cudaEventRecord(outside, side));
  SHOW(cudaStreamBeginCapture(cudaStreamLegacy, global));
  SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)));
  SHOW(cudaStreamEndCapture(stream, &graph));
  WHILE_CAPTURING(Global, cudaStreamBeginCapture(stream, global));
  WHILE_CAPTURING(Global, cudaStreamSynchronize(stream));
  WHILE_CAPTURING(Global, cudaStreamQuery(stream));
  WHILE_CAPTURING(Global, cudaStreamSynchronize(side));
  WHILE_CAPTURING(Relaxed, cudaStreamSynchronize(side));
  WHILE_CAPTURING(Global, cudaStreamQuery(side));
  WHILE_CAPTURING(Global, cudaDeviceSynchronize());
  WHILE_CAPTURING(Relaxed, cudaDeviceSynchronize());
  WHILE_CAPTURING(Global, cudaEventQuery(inside));
  WHILE_CAPTURING(Relaxed, cudaEventSynchronize(inside));
  WHILE_CAPTURING(Global, cudaEventQuery(outside));
  WHILE_CAPTURING(Global, cudaEventSynchronize(outside));
  WHILE_CAPTURING(Global, cudaFree(memory));
  WHILE_CAPTURING(Global, cudaFree(nullptr));
  WHILE_CAPTURING(Global, cudaMalloc(&memory, 4));
  WHILE_CAPTURING(ThreadLocal, cudaMallocHost(&memory, 4));
  WHILE_CAPTURING(Relaxed, cudaMalloc(&memory, 4));
  WHILE_CAPTURING(Global, cudaFreeAsync(memory, stream));
  WHILE_CAPTURING(Global, cudaMemcpy(&local, log, 4, either));
  WHILE_CAPTURING(Global, cudaMemsetAsync(log, 0, 4, side));
  WHILE_CAPTURING(Global, cudaMemsetAsync(log, 0, 4, cudaStreamLegacy));
  WHILE_CAPTURING(Global, cudaLaunchKernel(append, 0, 1, Appending(log, 1).arguments, 0, stream));
  WHILE_CAPTURING(Global, cudaStreamIsCapturing(cudaStreamLegacy, &status_of_legacy));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(stream, outside));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(stream, outside, cudaEventWaitExternal));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(cudaStreamLegacy, inside));
  WHILE_CAPTURING(Global, cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  WHILE_CAPTURING(Global, cudaGraphLaunch(instance, stream));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(side, inside));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(side, inside), cudaMemsetAsync(log, 0, 4, side));
  WHILE_CAPTURING(Global, cudaStreamWaitEvent(side, inside), cudaStreamEndCapture(side, &other));
  WHILE_CAPTURING(Global, cudaStreamQuery(stream), cudaMemsetAsync(log, 0, 4, stream));
  VALUE(graph == nullptr);
  WHILE_CAPTURING(Global, cudaStreamBeginCapture(side, global), cudaStreamWaitEvent(side, inside));
  SHOW(cudaStreamEndCapture(side, &graph));

  const auto allocate = [](void*) -> void* { return SHOW(cudaMalloc(&shared_log, 4)), nullptr; };
  WHILE_CAPTURING(Global, on_another_thread(allocate), cudaSuccess);
  WHILE_CAPTURING(ThreadLocal, on_another_thread(allocate), cudaSuccess);
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  WHILE_CAPTURING(Global, cudaThreadExchangeStreamCaptureMode(&mode), cudaMalloc(&memory, 4));
  VALUE(mode);
  const auto end = [](void*) -> void* {
    cudaGraph_t graph;
    return SHOW(cudaStreamEndCapture(shared_stream, &graph)), nullptr;
  };
  WHILE_CAPTURING(Relaxed, on_another_thread(end), cudaSuccess);
  WHILE_CAPTURING(Global, on_another_thread(end), cudaSuccess);
}

SECTION(other_calls_in_a_capture) {
  int *log = zeros(), *managed, *pooled, local[4096];
  OK(cudaMallocManaged(&managed, 4));
  const cudaStream_t stream = new_stream(), side = new_stream();
  const cudaEvent_t inside = new_event(), outside = new_event();
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaGraph_t graph = new_graph();
  add(graph, log, 1);
  cudaGraphExec_t instance = instantiate(graph);
  cudaArray_t array;
  size_t bytes;
  float time;
  OK(cudaEventRecord(outside, side));
  WHILE_CAPTURING(Global, cudaGraphInstantiate(&instance, graph, 0));
  WHILE_CAPTURING(Global, cudaGraphLaunch(instance, side));
  WHILE_CAPTURING(Global, cudaGraphUpload(instance, stream));
  WHILE_CAPTURING(Global, cudaMemPrefetchAsync(managed, 4, gpu, 0, stream));
  WHILE_CAPTURING(Global, cudaStreamAttachMemAsync(stream, managed));
  WHILE_CAPTURING(Global, cudaMallocAsync(&pooled, 4, side));
  WHILE_CAPTURING(Global, cudaMallocArray(&array, &format, 4));
  WHILE_CAPTURING(Global, cudaHostRegister(local, sizeof local, 0));
  WHILE_CAPTURING(Global, cudaMemGetInfo(&bytes, &bytes));
  WHILE_CAPTURING(Global, cudaStreamDestroy(new_stream()));
  WHILE_CAPTURING(Global, cudaEventDestroy(new_event()));
  WHILE_CAPTURING(Global, cudaEventElapsedTime(&time, outside, inside));
  WHILE_CAPTURING(Global, cudaMemcpyToSymbolAsync(variable, log, 4, 0, either, stream));
  WHILE_CAPTURING(Global, cudaMemcpyAsync(log, log, 0, either, stream));
  outline(graph);
  WHILE_CAPTURING(Global, cudaEventRecordWithFlags(outside, stream, cudaEventRecordExternal));
  outline(graph);
  SHOW(cudaEventElapsedTime(&time, outside, inside));
}

SECTION(nodes) {
  int *log = zeros(8), *pinned;
  OK(cudaMallocHost(&pinned, 32));
  const cudaGraph_t graph = new_graph(), child = new_graph();
  const cudaEvent_t event = new_event();
  cudaGraphNode_t fill, empty, nested, copy, to, from, call, record, node;
  const cudaMemsetParams pattern = {log + 2, 12, 0x10203, 4, 2, 2};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern));
  const cudaGraphNode_t second = add(graph, log, 2), first = add(graph, log, 1), both[] = {fill, second};
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&empty, graph, both, 2));
  add(child, log, 4, add(child, log, 3));
  SHOW(cudaGraphAddChildGraphNode(&nested, graph, &empty, 1, child));
  SHOW(cudaGraphDestroy(child));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&to, graph, &nested, 1, variable, log, 4, 0, either));
  SHOW(cudaGraphAddMemcpyNodeFromSymbol(&from, graph, &to, 1, log + 1, variable, 4, 0, either));
  SHOW(cudaGraphAddMemcpyNode1D(&copy, graph, &from, 1, pinned, log, 32, either));
  const cudaHostNodeParams print = {[](void* values) { printf("the host sees %u\n", digest(values, 32)); }, pinned};
  SHOW(cudaGraphAddHostNode(&call, graph, &copy, 1, &print));
  SHOW(cudaGraphAddEventRecordNode(&record, graph, &call, 1, event));
  outline(graph);
  OK(cudaGraphLaunch(instantiate(graph), new_stream(cudaStreamNonBlocking)));
  SHOW(cudaEventSynchronize(event));
  VALUE(take(log));

  cudaKernelNodeParams launch;
  SHOW(cudaGraphKernelNodeGetParams(second, &launch));
  VALUE(launch.func == (void*)append && *(int*)launch.kernelParams[1] == 2);
  SHOW(cudaGraphKernelNodeGetParams(fill, &launch));
  SHOW(cudaGraphKernelNodeSetParams(fill, &launch));
  cudaMemsetParams read_pattern;
  SHOW(cudaGraphMemsetNodeGetParams(fill, &read_pattern));
  VALUE(memcmp(&read_pattern, &pattern, sizeof pattern));
  cudaMemcpy3DParms read_copy;
  SHOW(cudaGraphMemcpyNodeGetParams(copy, &read_copy));
  VALUE(read_copy.dstPtr.ptr == pinned && read_copy.extent.width == 32);
  cudaGraph_t inner, clone;
  SHOW(cudaGraphChildGraphNodeGetGraph(nested, &inner));
  outline(inner);
  size_t count = 0;
  SHOW(cudaGraphNodeGetDependencies(empty, nullptr, nullptr, &count));
  VALUE(count);
  SHOW(cudaGraphNodeGetDependentNodes(first, &node, nullptr, &(count = 1)));
  VALUE(node == second);

  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphNodeFindInClone(&node, call, clone));
  SHOW(cudaGraphDestroyNode(node));
  SHOW(cudaGraphNodeFindInClone(&node, first, clone));
  const Appending other(log, 9);
  SHOW(cudaGraphKernelNodeSetParams(node, &other));
  outline(clone);
  VALUE(run(instantiate(clone), log));

  SHOW(cudaGraphCreate(&clone, 1));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphLaunch(nullptr, 0));
  SHOW(cudaGraphExecDestroy(nullptr));
  SHOW(cudaGraphAddEmptyNode(&empty, graph, &node, 1));
  SHOW(cudaGraphAddEmptyNode(&empty, graph, nullptr, 1));
  const cudaGraphNode_t twice[] = {first, first};
  SHOW(cudaGraphAddEmptyNode(&empty, graph, twice, 2));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  SHOW(cudaGraphRemoveDependencies(graph, &second, &first, nullptr, 1));
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, pinned, log, 0, either));
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, pinned, log, 64, either));
  SHOW((read_pattern.elementSize = 3, cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &read_pattern)));
  SHOW((launch.gridDim = 0, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch)));
  SHOW(cudaGraphAddEventWaitNode(&node, graph, nullptr, 0, nullptr));
  cudaGraphExec_t instance;
  SHOW(cudaGraphAddDependencies(graph, &record, &first, nullptr, 1));
  SHOW(cudaGraphInstantiate(&instance, graph, 0));
  SHOW(cudaGraphRemoveDependencies(graph, &record, &first, nullptr, 1));
  SHOW(cudaGraphInstantiate(&instance, graph, 1 << 10));
  SHOW(cudaGraphDebugDotPrint(graph, "/dev/null", 0));
  SHOW(cudaGraphLaunch(instantiate(new_graph()), 0));
}

static void update(cudaGraphExec_t instance, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo info = {};
  const cudaError_t status = cudaGraphExecUpdate(instance, graph, &info);
  printf("update: %s, result %d, names a node %d\n", cudaGetErrorName(status), info.result, info.errorNode != nullptr);
}

SECTION(updates) {
  int* log = zeros();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add(graph, log, 1), second = add(graph, log, 2, first), node;
  const cudaGraphExec_t instance = instantiate(graph);

  // Launches of one instance never overlap, and one that is queued keeps its parameters.
  const cudaStream_t one = new_stream(cudaStreamNonBlocking), two = new_stream(cudaStreamNonBlocking);
  delay(one);
  OK(cudaGraphLaunch(instance, one));
  Appending other(log, 3);
  SHOW(cudaGraphExecKernelNodeSetParams(instance, second, &other));
  OK(cudaGraphLaunch(instance, two));
  OK(cudaGraphLaunch(instance, two));
  VALUE(take(log));
  VALUE(run(instantiate(graph), log));
  unsigned is_enabled = 9;
  SHOW(cudaGraphNodeSetEnabled(instance, first, 0));
  SHOW(cudaGraphNodeGetEnabled(instance, first, &is_enabled));
  VALUE(is_enabled);
  VALUE(run(instance, log));
  SHOW(cudaGraphNodeSetEnabled(instance, first, 1));
  other.func = (void*)negate;
  SHOW(cudaGraphExecKernelNodeSetParams(instance, second, &other));
  VALUE(run(instance, log));

  graph = new_graph();
  node = add(graph, log, 6, add(graph, log, 5));
  SHOW(cudaGraphExecKernelNodeSetParams(instance, node, &other));
  update(instance, graph);
  VALUE(run(instance, log));
  add(graph, log, 7, node);
  update(instance, graph);
  graph = new_graph();
  add(graph, log, 7), add(graph, log, 8);
  update(instance, graph);
  graph = new_graph();
  node = add(graph, log, 7);
  OK(cudaGraphAddEmptyNode(&second, graph, &node, 1));
  update(instance, graph);
  delay(one);
  OK(cudaGraphLaunch(instance, one));
  SHOW(cudaGraphExecDestroy(instance));
  VALUE(take(log));
}

static unsigned long long graph_memory(cudaGraphMemAttributeType attribute) {
  unsigned long long bytes = 0;
  OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes;
}

SECTION(memory) {
  int *log = zeros(), *scratch;
  cudaGraph_t graph, clone;
  OK(cudaStreamBeginCapture(0, global));
  SHOW(cudaMallocAsync(&scratch, 1000, 0));
  OK(cudaMemsetAsync(scratch, 0, 4));
  append<<<1, 1>>>(scratch, 4);
  OK(cudaMemcpyAsync(log, scratch, 4, either));
  SHOW(cudaFreeAsync(scratch, 0));
  OK(cudaStreamEndCapture(0, &graph));
  outline(graph);
  SHOW(cudaGraphClone(&clone, graph));
  cudaGraphExec_t instance = instantiate(graph);
  VALUE(run(instance, log));
  VALUE(run(instance, log));
  VALUE(graph_memory(cudaGraphMemAttrReservedMemCurrent) >= 1000);
  OK(cudaGraphExecDestroy(instance));
  OK(cudaGraphDestroy(graph));
  SHOW(cudaDeviceGraphMemTrim(0));
  VALUE(graph_memory(cudaGraphMemAttrReservedMemCurrent));

  // Memory that a graph does not free outlives its launch, and the graph.
  for (unsigned frees_first = 0; frees_first <= 1; frees_first++) {
    cudaMemAllocNodeParams wanted = {};
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location = {cudaMemLocationTypeDevice, 0};
    wanted.bytesize = 64;
    cudaGraphNode_t allocation, node;
    graph = new_graph();
    SHOW(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &wanted));
    const cudaMemsetParams pattern = {wanted.dptr, 0, 5, 4, 1, 1};
    OK(cudaGraphAddMemsetNode(&node, graph, &allocation, 1, &pattern));
    SHOW(cudaGraphAddMemFreeNode(&node, graph, &allocation, 1, log));
    instance = instantiate(graph, frees_first * cudaGraphInstantiateFlagAutoFreeOnLaunch);
    SHOW(cudaGraphLaunch(instance, 0));
    SHOW(cudaGraphLaunch(instance, 0));
    SHOW(cudaFreeAsync(wanted.dptr, 0));
    SHOW(cudaGraphLaunch(instance, 0));
    OK(cudaGraphExecDestroy(instance));
    OK(cudaGraphDestroy(graph));
    VALUE(fetch((int*)wanted.dptr));
    SHOW(cudaFree(wanted.dptr));
  }
}

__global__ void choose(cudaGraphConditionalHandle condition, const int* value) { ::cudaGraphSetConditional(condition, *value); }
__global__ void count_down(cudaGraphConditionalHandle condition, int* left) { cudaGraphSetConditional(condition, --*left); }

static cudaGraphNode_t add_kernel(cudaGraph_t graph, cudaGraphNode_t after, void* kernel, void* first, void* second) {
  void* arguments[] = {first, second};
  cudaGraphNodeParams wanted = {cudaGraphNodeTypeKernel};
  wanted.kernel.func = kernel, wanted.kernel.kernelParams = arguments;
  wanted.kernel.gridDim = wanted.kernel.blockDim = dim3(1);
  cudaGraphNode_t node;
  OK(cudaGraphAddNode(&node, graph, &after, nullptr, after != nullptr, &wanted));
  return node;
}

// Body number n appends n + 1.
static cudaGraph_t add_branch(cudaGraph_t graph, cudaGraphNode_t& last, cudaGraphConditionalHandle condition,
                              cudaGraphConditionalNodeType type, int size, int* log) {
  cudaGraphNodeParams wanted = {cudaGraphNodeTypeConditional};
  wanted.conditional.handle = condition, wanted.conditional.type = type, wanted.conditional.size = size;
  const cudaGraphNode_t before = last;
  OK(cudaGraphAddNode(&last, graph, &before, nullptr, before != nullptr, &wanted));
  for (int digit = 1; digit <= size; digit++)
    add_kernel(wanted.conditional.phGraph_out[digit - 1], nullptr, (void*)append, &log, &digit);
  return wanted.conditional.phGraph_out[0];
}

SECTION(conditional_nodes) {
  int *log = zeros(), *value = zeros(), nine = 9;
  cudaGraphConditionalHandle condition;
  for (int size = 1; size <= 3; size++) {
    cudaGraph_t graph = new_graph(), clone;
    SHOW(cudaGraphConditionalHandleCreate(&condition, graph));
    cudaGraphNode_t last = add_kernel(graph, nullptr, (void*)choose, &condition, &value);
    add_branch(graph, last, condition, size < 3 ? cudaGraphCondTypeIf : cudaGraphCondTypeSwitch, size, log);
    add_kernel(graph, last, (void*)append, &log, &nine);
    outline(graph);
    SHOW(cudaGraphClone(&clone, graph));
    cudaGraphExec_t instance = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    for (int chosen = 0; chosen < 4; chosen++) {
      OK(cudaMemcpy(value, &chosen, sizeof chosen, either));
      VALUE(run(instance, log));
    }
    OK(cudaGraphExecDestroy(instance));
  }

  cudaGraph_t graph = new_graph();
  cudaGraphExec_t instance;
  cudaGraphNode_t last = nullptr;
  SHOW(cudaGraphConditionalHandleCreate(&condition, graph, 1, 2));
  SHOW(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault));
  add_kernel(add_branch(graph, last, condition, cudaGraphCondTypeWhile, 1, log), nullptr, (void*)count_down, &condition, &value);
  instance = instantiate(graph);
  for (int turns : {3, 1}) {
    OK(cudaMemcpy(value, &turns, sizeof turns, either));
    VALUE(run(instance, log));
  }
  cudaGraphNodeParams wanted = {cudaGraphNodeTypeConditional};
  wanted.conditional.handle = condition, wanted.conditional.size = 1;
  SHOW(cudaGraphAddNode(&last, graph, nullptr, nullptr, 0, &wanted));
  OK(cudaGraphExecDestroy(instance));
  OK(cudaGraphConditionalHandleCreate(&condition, graph));
  SHOW(cudaGraphInstantiate(&instance, graph, 0));
  wanted.conditional.handle = condition, wanted.conditional.size = 3;
  SHOW(cudaGraphAddNode(&last, graph, nullptr, nullptr, 0, &wanted));
  OK(cudaGraphDestroy(graph));
}

SECTION(nodes_of_any_sort) {
  int *log = zeros(), *source = zeros();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t nodes[3];
  cudaGraphNodeParams fill = {cudaGraphNodeTypeMemset}, copy = {cudaGraphNodeTypeMemcpy}, empty = {cudaGraphNodeTypeEmpty};
  fill.memset.dst = source, fill.memset.value = 7, fill.memset.elementSize = 4, fill.memset.width = fill.memset.height = 1;
  copy.memcpy.copyParams.srcPtr = {source, 4, 1, 1}, copy.memcpy.copyParams.dstPtr = {log, 4, 1, 1};
  copy.memcpy.copyParams.extent = {4, 1, 1}, copy.memcpy.copyParams.kind = either;
  SHOW(cudaGraphAddNode(nodes, graph, nullptr, nullptr, 0, &fill));
  SHOW(cudaGraphAddNode(nodes + 1, graph, nodes, nullptr, 1, &empty));
  SHOW(cudaGraphAddNode(nodes + 2, graph, nodes + 1, nullptr, 1, &copy));
  SHOW(cudaGraphAddNode(nodes, graph, nullptr, nullptr, 0, nullptr));
  outline(graph);
  cudaGraphExec_t instance = instantiate(graph);
  VALUE(run(instance, log));
  OK(cudaGraphExecDestroy(instance));
  OK(cudaGraphDestroy(graph));
}

// Each would let a kernel set a condition that is gone, or a body do what it may not.
SECTION(broken_conditions) {
  int* log = zeros();
  for (int misuse = 0; misuse < 3; misuse++) {
    cudaGraph_t graph = new_graph(), clone;
    cudaGraphConditionalHandle condition;
    cudaGraphNode_t last = nullptr, node;
    cudaGraphExec_t instance;
    OK(cudaGraphConditionalHandleCreate(&condition, graph));
    if (misuse == 0) {
      VALUE(cudaGraphClone(&clone, graph) != cudaSuccess);
    } else if (cudaGraph_t body = add_branch(graph, last, condition, cudaGraphCondTypeIf, 1, log); misuse == 1) {
      VALUE(cudaGraphDestroyNode(last) || cudaGraphInstantiate(&instance, graph, 0));
    } else {
      cudaHostNodeParams host = {[](void*) {}, nullptr};
      VALUE(cudaGraphAddHostNode(&node, body, nullptr, 0, &host) || cudaGraphInstantiate(&instance, graph, 0));
    }
    cudaGetLastError();
    OK(cudaGraphDestroy(graph));
  }
}
