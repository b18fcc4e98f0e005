//! The kind of each CUDA code.

use gpushim_plugin_common::{Codes, codes};

/// `CUresult`.
pub(crate) const DRIVER_CODES: Codes = codes! { "CUDA_ERROR_"
    INVALID_ARGUMENT {
        INVALID_VALUE = 1, INVALID_HANDLE = 400, INVALID_RESOURCE_TYPE = 914,
        INVALID_RESOURCE_CONFIGURATION = 915,
    }
    OUT_OF_MEMORY { OUT_OF_MEMORY = 2, MULTICAST_RESOURCE_FULL = 47 }
    NO_DRIVER {
        NOT_INITIALIZED = 3, STUB_LIBRARY = 34, SYSTEM_NOT_READY = 802,
        SYSTEM_DRIVER_MISMATCH = 803, COMPAT_NOT_SUPPORTED_ON_DEVICE = 804, FABRIC_NOT_READY = 919,
    }
    NO_DEVICE {
        DEVICE_UNAVAILABLE = 46, NO_DEVICE = 100, INVALID_DEVICE = 101, DEVICE_NOT_LICENSED = 102,
        CONTEXT_ALREADY_IN_USE = 216, MPS_CONNECTION_FAILED = 805, MPS_SERVER_NOT_READY = 807,
        MPS_MAX_CLIENTS_REACHED = 808, MPS_MAX_CONNECTIONS_REACHED = 809,
    }
    UNSUPPORTED {
        PROFILER_DISABLED = 5, CALL_REQUIRES_NEWER_DRIVER = 36, UNSUPPORTED_LIMIT = 215,
        PEER_ACCESS_UNSUPPORTED = 217, JIT_COMPILER_NOT_FOUND = 221, JIT_COMPILATION_DISABLED = 223,
        UNSUPPORTED_EXEC_AFFINITY = 224, UNSUPPORTED_DEVSIDE_SYNC = 225, LOSSY_QUERY = 402,
        TOO_MANY_PEERS = 711, NOT_SUPPORTED = 801, CDP_NOT_SUPPORTED = 811,
    }
    INVALID_IMAGE { INVALID_IMAGE = 200, INVALID_PTX = 218, SHARED_OBJECT_INIT_FAILED = 303 }
    INCOMPATIBLE_IMAGE {
        NO_BINARY_FOR_GPU = 209, UNSUPPORTED_PTX_VERSION = 222, INSUFFICIENT_LOADER_VERSION = 227,
        CDP_VERSION_MISMATCH = 812,
    }
    COMPILE { INVALID_SOURCE = 300, SHARED_OBJECT_SYMBOL_NOT_FOUND = 302 }
    NOT_FOUND { FILE_NOT_FOUND = 301, NOT_FOUND = 500 }
    INVALID_LAUNCH {
        LAUNCH_OUT_OF_RESOURCES = 701, LAUNCH_INCOMPATIBLE_TEXTURING = 703,
        COOPERATIVE_LAUNCH_TOO_LARGE = 720, INVALID_CLUSTER_SIZE = 912,
    }
    KERNEL_FAULT fatal {
        ILLEGAL_ADDRESS = 700, LAUNCH_TIMEOUT = 702, ASSERT = 710, HARDWARE_STACK_ERROR = 714,
        ILLEGAL_INSTRUCTION = 715, MISALIGNED_ADDRESS = 716, INVALID_ADDRESS_SPACE = 717,
        INVALID_PC = 718, LAUNCH_FAILED = 719, TENSOR_MEMORY_LEAK = 721,
    }
    DEVICE_LOST fatal {
        ECC_UNCORRECTABLE = 214, NVLINK_UNCORRECTABLE = 220, CONTAINED = 226,
        MPS_CLIENT_TERMINATED = 810, EXTERNAL_DEVICE = 911,
    }
    NOT_READY { NOT_READY = 600, TIMEOUT = 909 }
    INVALID_STATE {
        PROFILER_NOT_INITIALIZED = 6, PROFILER_ALREADY_STARTED = 7, PROFILER_ALREADY_STOPPED = 8,
        INVALID_CONTEXT = 201, CONTEXT_ALREADY_CURRENT = 202, ARRAY_IS_MAPPED = 207,
        ALREADY_MAPPED = 208, ALREADY_ACQUIRED = 210, NOT_MAPPED = 211, NOT_MAPPED_AS_ARRAY = 212,
        NOT_MAPPED_AS_POINTER = 213, INVALID_GRAPHICS_CONTEXT = 219, ILLEGAL_STATE = 401,
        PEER_ACCESS_ALREADY_ENABLED = 704, PEER_ACCESS_NOT_ENABLED = 705,
        PRIMARY_CONTEXT_ACTIVE = 708, HOST_MEMORY_ALREADY_REGISTERED = 712,
        HOST_MEMORY_NOT_REGISTERED = 713, FUNCTION_NOT_LOADED = 913, STREAM_DETACHED = 917,
    }
    INVALID_STATE fatal { CONTEXT_IS_DESTROYED = 709 }
    CAPTURE {
        STREAM_CAPTURE_UNSUPPORTED = 900, STREAM_CAPTURE_INVALIDATED = 901,
        STREAM_CAPTURE_MERGE = 902, STREAM_CAPTURE_UNMATCHED = 903, STREAM_CAPTURE_UNJOINED = 904,
        STREAM_CAPTURE_ISOLATION = 905, STREAM_CAPTURE_IMPLICIT = 906, CAPTURED_EVENT = 907,
        STREAM_CAPTURE_WRONG_THREAD = 908, GRAPH_EXEC_UPDATE_FAILURE = 910,
        GRAPH_RECAPTURE_FAILURE = 918,
    }
    PERMISSION_DENIED { NOT_PERMITTED = 800 }
    SHUT_DOWN { DEINITIALIZED = 4 }
    SYSTEM { MAP_FAILED = 205, UNMAP_FAILED = 206, OPERATING_SYSTEM = 304, MPS_RPC_FAILURE = 806 }
    OTHER { KEY_ROTATION = 916, UNKNOWN = 999 }
};

/// `cudaError_t`.
pub const RUNTIME_CODES: Codes = codes! { "cudaError"
    INVALID_ARGUMENT {
        InvalidValue = 1, InvalidPitchValue = 12, InvalidHostPointer = 16,
        InvalidDevicePointer = 17, InvalidTexture = 18, InvalidTextureBinding = 19,
        InvalidChannelDescriptor = 20, InvalidMemcpyDirection = 21, AddressOfConstant = 22,
        InvalidFilterSetting = 26, InvalidNormSetting = 27, MemoryValueTooLarge = 32,
        InvalidSurface = 37, InvalidResourceHandle = 400, InvalidResourceType = 914,
        InvalidResourceConfiguration = 915,
    }
    OUT_OF_MEMORY { MemoryAllocation = 2 }
    NO_DRIVER {
        InitializationError = 3, StubLibrary = 34, InsufficientDriver = 35,
        SoftwareValidityNotEstablished = 103, StartupFailure = 127, SystemNotReady = 802,
        SystemDriverMismatch = 803, CompatNotSupportedOnDevice = 804, FabricNotReady = 919,
    }
    NO_DEVICE {
        DevicesUnavailable = 46, NoDevice = 100, InvalidDevice = 101, DeviceNotLicensed = 102,
        DeviceAlreadyInUse = 216, MpsConnectionFailed = 805, MpsServerNotReady = 807,
        MpsMaxClientsReached = 808, MpsMaxConnectionsReached = 809,
    }
    UNSUPPORTED {
        ProfilerDisabled = 5, VersionTranslation = 10, MixedDeviceExecution = 28,
        NotYetImplemented = 31, CallRequiresNewerDriver = 36, UnsupportedLimit = 215,
        PeerAccessUnsupported = 217, JitCompilerNotFound = 221, JitCompilationDisabled = 223,
        UnsupportedExecAffinity = 224, UnsupportedDevSideSync = 225, LossyQuery = 402,
        TooManyPeers = 711, NotSupported = 801, CdpNotSupported = 811,
    }
    INVALID_IMAGE {
        DuplicateVariableName = 43, DuplicateTextureName = 44, DuplicateSurfaceName = 45,
        InvalidKernelImage = 200, InvalidPtx = 218, SharedObjectInitFailed = 303,
    }
    INCOMPATIBLE_IMAGE {
        NoKernelImageForDevice = 209, UnsupportedPtxVersion = 222, InsufficientLoaderVersion = 227,
        CdpVersionMismatch = 812,
    }
    COMPILE { InvalidSource = 300, SharedObjectSymbolNotFound = 302 }
    NOT_FOUND {
        InvalidSymbol = 13, InvalidDeviceFunction = 98, FileNotFound = 301, SymbolNotFound = 500,
    }
    INVALID_LAUNCH {
        InvalidConfiguration = 9, MissingConfiguration = 52, LaunchMaxDepthExceeded = 65,
        LaunchFileScopedTex = 66, LaunchFileScopedSurf = 67, SyncDepthExceeded = 68,
        LaunchPendingCountExceeded = 69, LaunchOutOfResources = 701,
        LaunchIncompatibleTexturing = 703, CooperativeLaunchTooLarge = 720,
        InvalidClusterSize = 912,
    }
    KERNEL_FAULT fatal {
        PriorLaunchFailure = 53, IllegalAddress = 700, LaunchTimeout = 702, Assert = 710,
        HardwareStackError = 714, IllegalInstruction = 715, MisalignedAddress = 716,
        InvalidAddressSpace = 717, InvalidPc = 718, LaunchFailure = 719, TensorMemoryLeak = 721,
    }
    DEVICE_LOST fatal {
        ECCUncorrectable = 214, NvlinkUncorrectable = 220, Contained = 226,
        MpsClientTerminated = 810, ExternalDevice = 911,
    }
    NOT_READY { NotReady = 600, Timeout = 909 }
    INVALID_STATE {
        ProfilerNotInitialized = 6, ProfilerAlreadyStarted = 7, ProfilerAlreadyStopped = 8,
        TextureNotBound = 24, IncompatibleDriverContext = 49, DeviceUninitialized = 201,
        ArrayIsMapped = 207, AlreadyMapped = 208, AlreadyAcquired = 210, NotMapped = 211,
        NotMappedAsArray = 212, NotMappedAsPointer = 213, InvalidGraphicsContext = 219,
        IllegalState = 401, PeerAccessAlreadyEnabled = 704, PeerAccessNotEnabled = 705,
        SetOnActiveProcess = 708, HostMemoryAlreadyRegistered = 712, HostMemoryNotRegistered = 713,
        FunctionNotLoaded = 913, StreamDetached = 917,
    }
    INVALID_STATE fatal { ContextIsDestroyed = 709 }
    CAPTURE {
        StreamCaptureUnsupported = 900, StreamCaptureInvalidated = 901, StreamCaptureMerge = 902,
        StreamCaptureUnmatched = 903, StreamCaptureUnjoined = 904, StreamCaptureIsolation = 905,
        StreamCaptureImplicit = 906, CapturedEvent = 907, StreamCaptureWrongThread = 908,
        GraphExecUpdateFailure = 910, GraphRecaptureFailure = 918,
    }
    PERMISSION_DENIED { NotPermitted = 800 }
    SHUT_DOWN { CudartUnloading = 4 }
    SYSTEM {
        MapBufferObjectFailed = 205, UnmapBufferObjectFailed = 206, OperatingSystem = 304,
        MpsRpcFailure = 806,
    }
    OTHER {
        TextureFetchFailed = 23, SynchronizationError = 25, Unknown = 999, ApiFailureBase = 10000,
    }
};
