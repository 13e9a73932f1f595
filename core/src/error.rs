//! An error is one of OpenCL's codes and a reason that holds the value and the limit.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One pointer wide, so that a `Result` costs nothing while calls succeed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {}", .0.code.name(), .0.reason)]
pub struct Error(Box<Failure>);

#[derive(Clone, Debug)]
struct Failure {
    code: Code,
    reason: String,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(code: Code, reason: impl fmt::Display) -> Self {
        Self(Box::new(Failure { code, reason: reason.to_string() }))
    }

    pub fn code(&self) -> Code {
        self.0.code
    }

    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The same reason under the code that another entry point gives it.
    #[cold]
    pub fn with_code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }
}

impl From<trefoil_pipe::Error> for Error {
    fn from(error: trefoil_pipe::Error) -> Self {
        let code = match error {
            trefoil_pipe::Error::OutOfDeviceMemory => Code::MemObjectAllocationFailure,
            trefoil_pipe::Error::OutOfHostMemory => Code::OutOfHostMemory,
            _ => Code::OutOfResources,
        };
        Self::new(code, error)
    }
}

/// Makes an [`Error`]: `error!(InvalidValue, "size {size} is above {limit}")`.
#[macro_export]
macro_rules! error {
    ($code:ident, $($reason:tt)+) => {
        $crate::Error::new($crate::Code::$code, format_args!($($reason)+))
    };
}

/// Returns an [`Error`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns an [`Error`] unless the condition holds. The reason is formatted only then.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            $crate::fail!($($error)+)
        }
    };
}

macro_rules! codes {
    ($($variant:ident = $value:literal $name:literal,)*) => {
        /// OpenCL's error codes, with their values in the C API.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(i32)]
        pub enum Code {
            $($variant = $value,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    DeviceNotFound = -1 "CL_DEVICE_NOT_FOUND",
    DeviceNotAvailable = -2 "CL_DEVICE_NOT_AVAILABLE",
    CompilerNotAvailable = -3 "CL_COMPILER_NOT_AVAILABLE",
    MemObjectAllocationFailure = -4 "CL_MEM_OBJECT_ALLOCATION_FAILURE",
    OutOfResources = -5 "CL_OUT_OF_RESOURCES",
    OutOfHostMemory = -6 "CL_OUT_OF_HOST_MEMORY",
    ProfilingInfoNotAvailable = -7 "CL_PROFILING_INFO_NOT_AVAILABLE",
    MemCopyOverlap = -8 "CL_MEM_COPY_OVERLAP",
    ImageFormatMismatch = -9 "CL_IMAGE_FORMAT_MISMATCH",
    ImageFormatNotSupported = -10 "CL_IMAGE_FORMAT_NOT_SUPPORTED",
    BuildProgramFailure = -11 "CL_BUILD_PROGRAM_FAILURE",
    MapFailure = -12 "CL_MAP_FAILURE",
    MisalignedSubBufferOffset = -13 "CL_MISALIGNED_SUB_BUFFER_OFFSET",
    ExecStatusErrorForEventsInWaitList = -14 "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
    CompileProgramFailure = -15 "CL_COMPILE_PROGRAM_FAILURE",
    LinkerNotAvailable = -16 "CL_LINKER_NOT_AVAILABLE",
    LinkProgramFailure = -17 "CL_LINK_PROGRAM_FAILURE",
    DevicePartitionFailed = -18 "CL_DEVICE_PARTITION_FAILED",
    KernelArgInfoNotAvailable = -19 "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
    InvalidValue = -30 "CL_INVALID_VALUE",
    InvalidDeviceType = -31 "CL_INVALID_DEVICE_TYPE",
    InvalidPlatform = -32 "CL_INVALID_PLATFORM",
    InvalidDevice = -33 "CL_INVALID_DEVICE",
    InvalidContext = -34 "CL_INVALID_CONTEXT",
    InvalidQueueProperties = -35 "CL_INVALID_QUEUE_PROPERTIES",
    InvalidCommandQueue = -36 "CL_INVALID_COMMAND_QUEUE",
    InvalidHostPtr = -37 "CL_INVALID_HOST_PTR",
    InvalidMemObject = -38 "CL_INVALID_MEM_OBJECT",
    InvalidImageFormatDescriptor = -39 "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
    InvalidImageSize = -40 "CL_INVALID_IMAGE_SIZE",
    InvalidSampler = -41 "CL_INVALID_SAMPLER",
    InvalidBinary = -42 "CL_INVALID_BINARY",
    InvalidBuildOptions = -43 "CL_INVALID_BUILD_OPTIONS",
    InvalidProgram = -44 "CL_INVALID_PROGRAM",
    InvalidProgramExecutable = -45 "CL_INVALID_PROGRAM_EXECUTABLE",
    InvalidKernelName = -46 "CL_INVALID_KERNEL_NAME",
    InvalidKernelDefinition = -47 "CL_INVALID_KERNEL_DEFINITION",
    InvalidKernel = -48 "CL_INVALID_KERNEL",
    InvalidArgIndex = -49 "CL_INVALID_ARG_INDEX",
    InvalidArgValue = -50 "CL_INVALID_ARG_VALUE",
    InvalidArgSize = -51 "CL_INVALID_ARG_SIZE",
    InvalidKernelArgs = -52 "CL_INVALID_KERNEL_ARGS",
    InvalidWorkDimension = -53 "CL_INVALID_WORK_DIMENSION",
    InvalidWorkGroupSize = -54 "CL_INVALID_WORK_GROUP_SIZE",
    InvalidWorkItemSize = -55 "CL_INVALID_WORK_ITEM_SIZE",
    InvalidGlobalOffset = -56 "CL_INVALID_GLOBAL_OFFSET",
    InvalidEventWaitList = -57 "CL_INVALID_EVENT_WAIT_LIST",
    InvalidEvent = -58 "CL_INVALID_EVENT",
    InvalidOperation = -59 "CL_INVALID_OPERATION",
    InvalidGlObject = -60 "CL_INVALID_GL_OBJECT",
    InvalidBufferSize = -61 "CL_INVALID_BUFFER_SIZE",
    InvalidMipLevel = -62 "CL_INVALID_MIP_LEVEL",
    InvalidGlobalWorkSize = -63 "CL_INVALID_GLOBAL_WORK_SIZE",
    InvalidProperty = -64 "CL_INVALID_PROPERTY",
    InvalidImageDescriptor = -65 "CL_INVALID_IMAGE_DESCRIPTOR",
    InvalidCompilerOptions = -66 "CL_INVALID_COMPILER_OPTIONS",
    InvalidLinkerOptions = -67 "CL_INVALID_LINKER_OPTIONS",
    InvalidDevicePartitionCount = -68 "CL_INVALID_DEVICE_PARTITION_COUNT",
    InvalidPipeSize = -69 "CL_INVALID_PIPE_SIZE",
    InvalidDeviceQueue = -70 "CL_INVALID_DEVICE_QUEUE",
    InvalidSpecId = -71 "CL_INVALID_SPEC_ID",
    MaxSizeRestrictionExceeded = -72 "CL_MAX_SIZE_RESTRICTION_EXCEEDED",
    PlatformNotFound = -1001 "CL_PLATFORM_NOT_FOUND_KHR",
    InvalidCommandBuffer = -1138 "CL_INVALID_COMMAND_BUFFER_KHR",
    InvalidSyncPointWaitList = -1139 "CL_INVALID_SYNC_POINT_WAIT_LIST_KHR",
    IncompatibleCommandQueue = -1140 "CL_INCOMPATIBLE_COMMAND_QUEUE_KHR",
    InvalidMutableCommand = -1141 "CL_INVALID_MUTABLE_COMMAND_KHR",
}
