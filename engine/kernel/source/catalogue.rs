//! The headers that are not the user's, by name.

/// What a header is to device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// A header that every compiler has, if only as a stand-in.
    Universal,
    /// A standard header that is small, or that declares overloads outside `std`.
    Basic,
    /// Any other standard or POSIX header.
    Hosted,
    /// A vendor's runtime or host library. The prelude has all of it that device code can use.
    Runtime,
    /// An optional part of the kernel language, which each backend supplies.
    Language,
    /// An index into [`LIBRARIES`].
    Library(usize),
    Unknown,
}

impl Header {
    pub fn is_vendors(self) -> bool {
        matches!(self, Self::Runtime | Self::Language | Self::Library(_))
    }
}

/// A vendor's library of device code, which the CPU device lacks.
pub struct DeviceLibrary {
    pub what: &'static str,
    headers: &'static str,
    /// The names by which code uses it.
    names: &'static str,
}

impl DeviceLibrary {
    pub fn has(&self, name: &str) -> bool {
        lists(self.names, name)
    }
}

pub const LIBRARIES: [DeviceLibrary; 8] = [
    DeviceLibrary {
        what: "the library CUB",
        headers: "cub/* hipcub/*",
        names: "cub hipcub CUB_* HIPCUB_* BlockAdjacentDifference BlockDiscontinuity BlockExchange \
                BlockHistogram BlockMergeSort BlockRadixRank BlockRadixSort BlockRunLengthDecode \
                BlockShuffle WarpExchange WarpLoad WarpMergeSort WarpStore",
    },
    DeviceLibrary { what: "the library rocPRIM", headers: "rocprim/*", names: "rocprim ROCPRIM_*" },
    DeviceLibrary { what: "the library Thrust", headers: "thrust/*", names: "thrust THRUST_*" },
    DeviceLibrary { what: "the library libcu++", headers: "cuda/* nv/*", names: "cuda NV_*" },
    DeviceLibrary {
        what: "a matrix instruction",
        headers: "mma.h rocwmma/*",
        names: "nvcuda wmma rocwmma",
    },
    DeviceLibrary {
        what: "a vendor's random number library",
        headers: "curand_* hiprand_* hiprand/hiprand_* rocrand/rocrand_*",
        names: "curand* hiprand* rocrand* skipahead*",
    },
    DeviceLibrary {
        what: "an asynchronous copy",
        headers: "cuda_pipeline* cuda_awbarrier*",
        names: "__pipeline_* __mbarrier_* nvcuda",
    },
    DeviceLibrary {
        what: "a float of 8 bits or fewer",
        headers: "cuda_fp8.h cuda_fp6.h cuda_fp4.h hip/hip_fp8.h hip/hip_fp6.h hip/hip_fp4.h",
        names: "__nv_fp* __nv_cvt_* __hip_fp* __hip_cvt_*",
    },
];

const UNIVERSAL: &str =
    "hip/hip_runtime.h assert.h cassert stddef.h cstddef stdint.h cstdint stdio.h cstdio";

const BASIC: &str = "math.h cmath stdlib.h cstdlib string.h cstring limits.h climits float.h \
    cfloat inttypes.h cinttypes stdarg.h cstdarg stdbool.h cstdbool";

const HOSTED: &str = "algorithm any array atomic barrier bit bitset charconv chrono codecvt \
    compare complex concepts condition_variable coroutine deque exception execution expected \
    filesystem format forward_list fstream functional future initializer_list iomanip ios iosfwd \
    iostream istream iterator latch limits list locale map memory memory_resource mutex new \
    numbers numeric optional ostream print queue random ranges ratio regex scoped_allocator \
    semaphore set shared_mutex source_location span sstream stack stdexcept stop_token streambuf \
    string string_view system_error thread tuple type_traits typeindex typeinfo unordered_map \
    unordered_set utility valarray variant vector version experimental/* bits/stdc++.h \
    ccomplex cctype cerrno cfenv ciso646 clocale csetjmp csignal ctgmath ctime cuchar cwchar \
    cwctype complex.h ctype.h errno.h fenv.h iso646.h locale.h setjmp.h signal.h tgmath.h time.h \
    wchar.h wctype.h alloca.h dirent.h dlfcn.h err.h execinfo.h fcntl.h getopt.h glob.h libgen.h \
    malloc.h memory.h netdb.h omp.h poll.h pthread.h pwd.h sched.h semaphore.h spawn.h strings.h \
    syslog.h termios.h unistd.h values.h sys/* arpa/* netinet/* linux/*";

const RUNTIME: &str = "hip/hip_runtime_api.h hip/hip_common.h hip/hip_ext.h \
    hip/hip_version.h hip/hip_profile.h hip/hip_gl_interop.h hip/hiprtc.h hip/device_functions.h \
    hip/math_functions.h hip/hip_vector_types.h hip/driver_types.h hip/texture_types.h \
    hip/surface_types.h hip/channel_descriptor.h hip/library_types.h hip/hip_texture_types.h \
    cuda.h cuda_runtime.h cuda_runtime_api.h cuda_device_runtime_api.h cuda_profiler_api.h \
    cuda_occupancy.h cuda_gl_interop.h cuda_egl_interop.h cudaGL.h cudaProfiler.h cudaTypedefs.h \
    builtin_types.h channel_descriptor.h common_functions.h device_atomic_functions.h \
    device_functions.h device_launch_parameters.h device_types.h driver_functions.h \
    driver_types.h host_defines.h library_types.h math_functions.h sm_20_* sm_3* sm_6* \
    surface_types.h texture_types.h vector_functions.h vector_types.h nvrtc.h nvml.h nvToolsExt.h \
    nvtx3/* roctx.h roctracer/* cublas* cufft* cusolver* cusparse* cudnn* curand.h nccl.h \
    hipblas* hipfft* hipsolver* hipsparse* hiprand.h hiprand/hiprand.h rocblas* rocfft* rocsolver* \
    rocsparse* rocrand/rocrand.h rccl/*";

const LANGUAGE: &str = "hip/* cuda_fp16.h cuda_bf16.h cuComplex.h math_constants.h \
    cooperative_groups.h cooperative_groups/* hipscen/*";

/// Whether `name` is one of the words in `list`, of which those that end in `*` are prefixes.
pub fn lists(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|word| word.strip_suffix('*').map_or(word == name, |start| name.starts_with(start)))
}

pub fn header(name: &str) -> Header {
    if let Some(index) = LIBRARIES.iter().position(|library| lists(library.headers, name)) {
        return Header::Library(index);
    }
    let lists_by_kind = [
        (UNIVERSAL, Header::Universal),
        (BASIC, Header::Basic),
        (HOSTED, Header::Hosted),
        (RUNTIME, Header::Runtime),
        (LANGUAGE, Header::Language),
    ];
    lists_by_kind
        .iter()
        .find(|(list, _)| lists(list, name))
        .map_or(Header::Unknown, |found| found.1)
}
