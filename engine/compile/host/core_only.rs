//! Decides whether a source needs only the core of the CPU device's headers, which compiles faster.

use crate::module::Request;
use crate::source::static_regex;

/// Cuts the headers to the core: C's maths and plain atomics, but no intrinsics, vectors or warps.
pub const FLAG: &str = "-DHIPSCEN_CORE_ONLY";

/// Whether the core is enough. Options and include folders could bring in text that is not seen.
pub fn suffices(request: &Request) -> bool {
    request.include_dirs.is_empty()
        && request.options.is_empty()
        && needs_only_core(&request.source.text)
        && request.defines.iter().all(|(_, value)| needs_only_core(value))
}

fn needs_only_core(text: &str) -> bool {
    const HARMLESS: &str = r"(?x)
        include \s* < (hip/hip_runtime\.h | cuda_runtime\.h | c?(assert|math|stddef|stdint|stdio)(\.h)?) >
        | \b __ (\w+__ | restrict | (syncthreads|threadfence)\w*) \b";
    const BEYOND_CORE: &str = r"(?x)
        include | \#\# | \w \\ \s*\n \w
        | \b (__ | (u|ll|ull)(min|max) | r?norm | r(sqrt|cbrt|hypot) | cyl_ | powi | fdividef)
        | (sin|cos)pi | erfc?inv | erfcx | safeAtomic | atomicAddNoRet | cub \b | (cu|hip)fft
        | (char|short|int|long|float|double) [1-4] \b";
    !static_regex!(BEYOND_CORE).is_match(&static_regex!(HARMLESS).replace_all(text, " "))
}

#[cfg(test)]
mod tests {
    use super::needs_only_core;

    #[test]
    fn an_ordinary_kernel_needs_only_the_core() {
        assert!(needs_only_core(
            "#include <hip/hip_runtime.h>\n#include <cstdint>
             __global__ void sum(float *__restrict__ a) { __syncthreads(); atomicAdd(a, sqrtf(*a)); }"
        ));
    }

    #[test]
    fn each_kind_of_intrinsic_needs_more_than_the_core() {
        let names =
            "__popc __HIP_MEMORY_SCOPE_AGENT umin ullmax normcdf rnorm3df rsqrtf rcbrt rhypot
            cyl_bessel_i0 powif fdividef sincospi sinpif erfinv erfcinv erfcx unsafeAtomicMin
            atomicAddNoRet make_ulonglong2 float4 __syncwarp __shfl_down hipcub cufftComplex";
        for name in names.split_whitespace() {
            assert!(!needs_only_core(&format!("x = {name}(y);")), "{name}");
        }
    }

    #[test]
    fn text_that_may_hide_a_name_needs_more_than_the_core() {
        for text in
            ["#include \"own.h\"", "#include <own.h>", "#include OWN", "r##sqrt", "r\\\nsqrt"]
        {
            assert!(!needs_only_core(text), "{text}");
        }
    }
}
