//! Spares a source that can name no intrinsic the time of reading them all.

use crate::module::Request;
use crate::source::static_regex;

/// `hipscen/intrinsics.h` then keeps only C's maths and the plain atomics, and there are no vectors
/// and no warp functions.
pub const FLAG: &str = "-DHIPSCEN_LEAN";

/// Says yes only where the request's own text is all that there is to read.
pub fn suffices(request: &Request) -> bool {
    request.include_dirs.is_empty()
        && request.options.is_empty()
        && is_plain(&request.source.text)
        && request.defines.iter().all(|(_, value)| is_plain(value))
}

fn is_plain(text: &str) -> bool {
    const HARMLESS: &str = r"(?x)
        include \s* < (hip/hip_runtime\.h | cuda_runtime\.h | c?(assert|math|stddef|stdint|stdio)(\.h)?) >
        | \b __ (\w+__ | restrict | (syncthreads|threadfence)\w*) \b";
    const SUSPECT: &str = r"(?x)
        include | \#\# | \w \\ \s*\n \w
        | \b (__ | (u|ll|ull)(min|max) | r?norm | r(sqrt|cbrt|hypot) | cyl_ | powi | fdividef)
        | (sin|cos)pi | erfc?inv | erfcx | safeAtomic | atomicAddNoRet | cub \b | (cu|hip)fft
        | (char|short|int|long|float|double) [1-4] \b";
    !static_regex!(SUSPECT).is_match(&static_regex!(HARMLESS).replace_all(text, " "))
}

#[cfg(test)]
mod tests {
    use super::is_plain;

    #[test]
    fn an_ordinary_kernel_is_plain() {
        assert!(is_plain(
            "#include <hip/hip_runtime.h>\n#include <cstdint>
             __global__ void sum(float *__restrict__ a) { __syncthreads(); atomicAdd(a, sqrtf(*a)); }"
        ));
    }

    #[test]
    fn each_family_of_names_needs_the_intrinsics() {
        let names =
            "__popc __HIP_MEMORY_SCOPE_AGENT umin ullmax normcdf rnorm3df rsqrtf rcbrt rhypot
            cyl_bessel_i0 powif fdividef sincospi sinpif erfinv erfcinv erfcx unsafeAtomicMin
            atomicAddNoRet make_ulonglong2 float4 __syncwarp __shfl_down hipcub cufftComplex";
        for name in names.split_whitespace() {
            assert!(!is_plain(&format!("x = {name}(y);")), "{name}");
        }
    }

    #[test]
    fn text_that_may_hide_a_name_needs_them_too() {
        for text in
            ["#include \"own.h\"", "#include <own.h>", "#include OWN", "r##sqrt", "r\\\nsqrt"]
        {
            assert!(!is_plain(text), "{text}");
        }
    }
}
