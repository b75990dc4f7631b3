//! Tests that kernels' and variables' types are read rightly after a compile with the system's C++.

use super::*;
use crate::element::ElementType;
use crate::element::ElementType::*;
use crate::module::ParameterKind::{Aggregate, Scalar};
use crate::module::testing::{request, shared_library};
use crate::module::{CompileError, Parameter, ParameterKind, Request, places};

fn signatures(request: &Request) -> Result<Vec<Vec<Parameter>>, CompileError> {
    let unit = translation_unit(request, |index, address| format!("auto k{index} = {address};"))?;
    let library = shared_library(&unit, &["-Wall", "-Wextra"]).map_err(rejection)?;
    find(&library, request.kernels.len())?.iter().map(|symbol| parameters(symbol)).collect()
}

fn pointer(element: impl Into<Option<ElementType>>, read_only: bool) -> ParameterKind {
    ParameterKind::Pointer { element: element.into(), read_only }
}

#[test]
fn parameters_have_their_true_types() {
    let declarations = "
        typedef decltype(sizeof 0) size_t; enum class Mode : short {}; enum Plain { below = -1 };
        struct __half; struct __hip_bfloat16 { short bits; }; struct Opaque;
        template <class T, int N> struct Vector { T data[N]; }; namespace { struct Local {}; }";
    let cases = [
        ("size_t", "unsigned long", Scalar(U64)),
        ("const bool", "bool", Scalar(Bool)),
        ("signed char", "signed char", Scalar(I8)),
        ("double", "double", Scalar(F64)),
        ("Mode", "Mode", Scalar(I16)),
        ("Plain", "Plain", Scalar(I32)),
        ("__hip_bfloat16", "__hip_bfloat16", Scalar(Bf16)),
        ("const float* __restrict__", "const float*", pointer(F32, true)),
        ("float* const", "float*", pointer(F32, false)),
        ("volatile unsigned*", "unsigned int volatile*", pointer(U32, false)),
        ("volatile Mode*", "Mode volatile*", pointer(I16, false)),
        ("const __half*", "const __half*", pointer(F16, true)),
        ("__half**", "__half**", pointer(None, false)),
        ("const float**", "const float**", pointer(None, false)),
        ("float* const*", "float* const*", pointer(None, true)),
        ("const void*", "const void*", pointer(None, true)),
        ("Opaque*", "Opaque*", pointer(None, false)),
        ("Vector<float, 4>*", "Vector<float, 4>*", pointer(None, false)),
        ("Vector<int, 2>", "Vector<int, 2>", Aggregate { size: 8, align: 4 }),
        ("Local", "(anonymous namespace)::Local", Aggregate { size: 1, align: 1 }),
        ("int&", "int&", Aggregate { size: 0, align: 1 }),
    ];
    let list = cases.map(|(declared, ..)| declared).join(", ");
    let source = format!("{declarations} __global__ void k({list}) {{}}");
    let expected = cases.map(|(_, spelling, kind)| Parameter { spelling: spelling.into(), kind });
    assert_eq!(signatures(&request("/k.hip", &source, &["k"])).unwrap(), [expected]);
}

#[test]
fn variables_have_their_sizes_and_innermost_types() {
    let source = "#define __device__
        namespace a { static short grid[3][1 << 20]; } const float one = 1; struct Pair { int x, y; } pair;";
    let mut request = request("/k.hip", source, &[]);
    request.variables = ["a::grid", "one", "pair"].map(str::to_owned).into();
    let unit = translation_unit(&request, |_, _| String::new()).unwrap();
    let found = variables_in_elf(&request, &shared_library(&unit, &[]).unwrap()).unwrap();
    let found = found.iter().map(|it| (it.bytes.unwrap(), it.element, it.read_only));
    let expected = [(6 << 20, Some(I16), false), (4, Some(F32), true), (8, None, false)];
    assert_eq!(Vec::from_iter(found), expected);
    assert_eq!(variable_of_binary("::a::grid").symbol, "_ZN1a4gridE");
}

#[test]
fn built_in_half_types_are_scalars() {
    let symbol = "_Z17hipscen_signatureI13hipscen_probeI13hipscen_codesILi0EJLi0ELi200ELi0EEE\
                  JDF16_PKDF16_DF16bEEEvv";
    let kinds: Vec<_> = parameters(symbol).unwrap().iter().map(|found| found.kind).collect();
    assert_eq!(kinds, [Scalar(F16), pointer(F16, true), Scalar(Bf16)]);
    assert!(parameters("_Z3addPii").is_err());
}

const KERNELS: &str = "\u{feff}
    namespace ops { template <class T> static __global__ void square(T*) {} }
    extern \"C\" __global__ void nothing() noexcept {}
    __global__ void scale(float*, int) {}
    __global__ void scale(double*) {}
    int variable; // \\";

#[test]
fn kernels_are_named_as_in_cpp() {
    let names = ["ops::square<unsigned char>", "nothing", "scale(float*, int)", "scale(double*)"];
    let found = signatures(&request("/k.hip", KERNELS, &names)).unwrap();
    let found: Vec<Vec<_>> =
        found.iter().map(|kernel| kernel.iter().map(|p| p.spelling.as_str()).collect()).collect();
    assert_eq!(found, [&["unsigned char*"][..], &[], &["float*", "int"], &["double*"]]);
}

#[test]
fn each_unknown_kernel_is_reported_by_its_index() {
    let unknown = |names: &[&str]| match signatures(&request("/k.hip", KERNELS, names)) {
        Err(CompileError::UnknownKernels { indices, .. }) => indices,
        other => panic!("{other:?}"),
    };
    let names = ["absent", "nothing", "scale", "ops::square", "variable", "scale(int)"];
    assert_eq!(unknown(&names), [0, 2, 3, 4, 5]);
    assert_eq!(unknown(&["nothing", "nothing); int x = (1"]), [1]);
}

#[test]
fn errors_keep_the_users_file_and_line() {
    let path = "/odd \"name\"??/é\\k.toml";
    let sources = [
        ("__global__ void k() {\n  oops;\n}", "absent"),
        ("template <class T> __global__ void k() {\n  T::oops();\n}", "k<int>"),
        ("__global__ void k() {\n  return;\n", "k"),
    ];
    for (source, kernel) in sources {
        let mut request = request(path, source, &[kernel]);
        request.source.first_line = 10;
        let Err(CompileError::Rejected { messages }) = signatures(&request) else {
            panic!("{source} was not rejected");
        };
        let first = &places(&messages)[0];
        assert_eq!((first.file.to_str().unwrap(), first.line), (path, 11), "{messages}");
    }
}
