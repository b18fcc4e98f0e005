//! The kind of each HIP code.

use gpushim_plugin_common::{Codes, codes};

/// `hipError_t`. Codes 218, 911, 912 and 916 do not mean what CUDA's do.
pub(crate) const CODES: Codes = codes! { "hipError"
    INVALID_ARGUMENT {
        InvalidValue = 1, InvalidPitchValue = 12, InvalidDevicePointer = 17,
        InvalidMemcpyDirection = 21, InvalidHandle = 400, InvalidChannelDescriptor = 911,
        InvalidTexture = 912, InvalidResourceType = 914, InvalidResourceConfiguration = 915,
    }
    OUT_OF_MEMORY { OutOfMemory = 2, RuntimeMemory = 1052 }
    NO_DRIVER { NotInitialized = 3, InsufficientDriver = 35 }
    NO_DEVICE { NoDevice = 100, InvalidDevice = 101, ContextAlreadyInUse = 216 }
    UNSUPPORTED {
        ProfilerDisabled = 5, UnsupportedLimit = 215, PeerAccessUnsupported = 217,
        NotSupported = 801,
    }
    INVALID_IMAGE { InvalidImage = 200, InvalidKernelFile = 218, SharedObjectInitFailed = 303 }
    INCOMPATIBLE_IMAGE { NoBinaryForGpu = 209 }
    COMPILE { InvalidSource = 300, SharedObjectSymbolNotFound = 302 }
    NOT_FOUND { InvalidSymbol = 13, InvalidDeviceFunction = 98, FileNotFound = 301, NotFound = 500 }
    INVALID_LAUNCH {
        InvalidConfiguration = 9, MissingConfiguration = 52, LaunchOutOfResources = 701,
        CooperativeLaunchTooLarge = 720, InvalidClusterSize = 1054,
    }
    KERNEL_FAULT fatal {
        PriorLaunchFailure = 53, IllegalAddress = 700, LaunchTimeOut = 702, Assert = 710,
        LaunchFailure = 719,
    }
    DEVICE_LOST fatal { ECCNotCorrectable = 214 }
    NOT_READY { NotReady = 600 }
    INVALID_STATE {
        ProfilerNotInitialized = 6, ProfilerAlreadyStarted = 7, ProfilerAlreadyStopped = 8,
        InvalidContext = 201, ContextAlreadyCurrent = 202, ArrayIsMapped = 207, AlreadyMapped = 208,
        AlreadyAcquired = 210, NotMapped = 211, NotMappedAsArray = 212, NotMappedAsPointer = 213,
        InvalidGraphicsContext = 219, IllegalState = 401, PeerAccessAlreadyEnabled = 704,
        PeerAccessNotEnabled = 705, SetOnActiveProcess = 708, HostMemoryAlreadyRegistered = 712,
        HostMemoryNotRegistered = 713, StreamDetached = 916,
    }
    INVALID_STATE fatal { ContextIsDestroyed = 709 }
    CAPTURE {
        StreamCaptureUnsupported = 900, StreamCaptureInvalidated = 901, StreamCaptureMerge = 902,
        StreamCaptureUnmatched = 903, StreamCaptureUnjoined = 904, StreamCaptureIsolation = 905,
        StreamCaptureImplicit = 906, CapturedEvent = 907, StreamCaptureWrongThread = 908,
        GraphExecUpdateFailure = 910,
    }
    SHUT_DOWN { Deinitialized = 4 }
    SYSTEM { MapFailed = 205, UnmapFailed = 206, OperatingSystem = 304 }
    OTHER { Unknown = 999, RuntimeOther = 1053 }
};
