//! Every symbol, constant and struct offset of HIP's that the plugin uses.

use gpushim_abi::{Address, Function, Module, Stream};
use gpushim_plugin_common::{Binder, Call, Calls, Code, Constants, Device, Driver};
use std::ffi::{c_char, c_void};

/// One version of the call that fills the device properties, and the layout that it fills.
pub(crate) struct Properties {
    pub(crate) get: Call<(*mut c_void, Device)>,
    pub(crate) size: u32,
    pub(crate) architecture_offset: u32,
}

/// The calls and constants that CUDA has no counterpart of.
pub struct Hip {
    pub(crate) runtime_version: Call<(*mut i32,)>,
    pub(crate) error_text: Call<(Code,), *const c_char>,
    pub(crate) take_last_error: Call<()>,
    pub(crate) copy_any: Call<(Address, Address, usize, u32, Stream)>,
    pub(crate) module_load: Call<(*mut Module, *const c_void)>,
    pub(crate) function_from_host: Call<(*mut Function, *const c_void)>,
    pub(crate) properties: Properties,
    pub(crate) old_properties: Properties,
    pub(crate) host_to_host: u32,
}

pub(crate) fn bind(b: &mut Binder) -> Driver<Hip> {
    let calls = Calls {
        init: b.required("hipInit"),
        driver_version: b.required("hipDriverGetVersion"),
        device_count: b.required("hipGetDeviceCount"),
        device: b.required("hipDeviceGet"),
        device_name: b.required("hipDeviceGetName"),
        device_attribute: b.required("hipDeviceGetAttribute"),
        device_memory: b.required("hipDeviceTotalMem"),
        device_uuid: b.optional("hipDeviceGetUuid"),
        device_pci_address: b.optional("hipDeviceGetPCIBusId"),
        device_can_reach: b.optional("hipDeviceCanAccessPeer"),
        context_current: b.required("hipGetDevice"),
        context_set: b.required("hipSetDevice"),
        context_enable_peer: b.optional("hipDeviceEnablePeerAccess"),
        memory_info: b.required("hipMemGetInfo"),
        allocate: b.required("hipMalloc"),
        allocate_pinned: b.required("hipHostMalloc"),
        allocate_managed: b.optional("hipMallocManaged"),
        free: b.required("hipFree"),
        free_pinned: b.required("hipHostFree"),
        upload: b.required("hipMemcpyHtoDAsync"),
        download: b.required("hipMemcpyDtoHAsync"),
        copy: b.required("hipMemcpyDtoDAsync"),
        copy_peer: b.optional("hipMemcpyPeerAsync"),
        fill_8: b.required("hipMemsetD8Async"),
        fill_16: b.required("hipMemsetD16Async"),
        fill_32: b.required("hipMemsetD32Async"),
        priority_range: b.required("hipDeviceGetStreamPriorityRange"),
        stream_create: b.required("hipStreamCreateWithPriority"),
        stream_destroy: b.required("hipStreamDestroy"),
        stream_synchronize: b.required("hipStreamSynchronize"),
        stream_query: b.required("hipStreamQuery"),
        stream_wait_event: b.required("hipStreamWaitEvent"),
        stream_callback: b.required("hipStreamAddCallback"),
        event_create: b.required("hipEventCreateWithFlags"),
        event_destroy: b.required("hipEventDestroy"),
        event_record: b.required("hipEventRecord"),
        event_synchronize: b.required("hipEventSynchronize"),
        event_query: b.required("hipEventQuery"),
        event_elapsed: b.required("hipEventElapsedTime"),
        module_unload: b.required("hipModuleUnload"),
        module_function: b.required("hipModuleGetFunction"),
        module_global: b.required("hipModuleGetGlobal"),
        function_attribute: b.required("hipFuncGetAttribute"),
        function_occupancy: b.required("hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"),
        launch: b.required("hipModuleLaunchKernel"),
        capture_begin: b.optional("hipStreamBeginCapture"),
        capture_end: b.optional("hipStreamEndCapture"),
        recording_destroy: b.optional("hipGraphDestroy"),
        graph_instantiate: b.optional("hipGraphInstantiateWithFlags"),
        graph_launch: b.optional("hipGraphLaunch"),
        graph_destroy: b.optional("hipGraphExecDestroy"),
    };
    let constants = Constants {
        pinned_portable: b.constant("hipHostMallocPortable", 1),
        managed_global: b.constant("hipMemAttachGlobal", 1),
        stream_non_blocking: b.constant("hipStreamNonBlocking", 1),
        event_untimed: b.constant("hipEventDisableTiming", 2),
        capture_relaxed: b.constant("hipStreamCaptureModeRelaxed", 2),
        multiprocessors: b.constant("hipDeviceAttributeMultiprocessorCount", 63),
        warp_size: b.constant("hipDeviceAttributeWarpSize", 87),
        max_threads_per_block: b.constant("hipDeviceAttributeMaxThreadsPerBlock", 56),
        max_block: [
            b.constant("hipDeviceAttributeMaxBlockDimX", 26),
            b.constant("hipDeviceAttributeMaxBlockDimY", 27),
            b.constant("hipDeviceAttributeMaxBlockDimZ", 28),
        ],
        max_grid: [
            b.constant("hipDeviceAttributeMaxGridDimX", 29),
            b.constant("hipDeviceAttributeMaxGridDimY", 30),
            b.constant("hipDeviceAttributeMaxGridDimZ", 31),
        ],
        shared_memory: b.constant("hipDeviceAttributeMaxSharedMemoryPerBlock", 74),
        integrated: b.constant("hipDeviceAttributeIntegrated", 16),
        managed_memory: b.constant("hipDeviceAttributeManagedMemory", 24),
        concurrent_managed_access: b.constant("hipDeviceAttributeConcurrentManagedAccess", 9),
        kernel_max_threads: b.constant("HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", 0),
        kernel_shared_memory: b.constant("HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES", 1),
        kernel_registers: b.constant("HIP_FUNC_ATTRIBUTE_NUM_REGS", 4),
    };
    let own = Hip {
        runtime_version: b.required("hipRuntimeGetVersion"),
        error_text: b.optional("hipGetErrorString"),
        take_last_error: b.optional("hipGetLastError"),
        copy_any: b.required("hipMemcpyAsync"),
        module_load: b.required("hipModuleLoadData"),
        function_from_host: b.optional("hipGetFuncBySymbol"),
        properties: Properties {
            get: b.optional("hipGetDevicePropertiesR0600"),
            size: b.constant("sizeof(hipDeviceProp_tR0600)", 1472),
            architecture_offset: b.constant("offsetof(hipDeviceProp_tR0600, gcnArchName)", 1160),
        },
        // This export keeps HIP 5's layout in every later version.
        old_properties: Properties {
            get: b.optional("hipGetDeviceProperties"),
            size: b.constant("sizeof(hipDeviceProp_tR0000)", 792),
            architecture_offset: b.constant("offsetof(hipDeviceProp_tR0000, gcnArchName)", 396),
        },
        host_to_host: b.constant("hipMemcpyHostToHost", 0),
    };
    Driver {
        calls,
        constants,
        own,
    }
}
