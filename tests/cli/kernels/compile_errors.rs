//! Kernels that do not compile.

use crate::support::{Project, launch, run, with_kernels};

fn spec(module: &str) -> String {
    format!("[modules.m]\n{module}\n{}error = 'assert'", launch("k", ""))
}

#[test]
fn an_error_in_inline_code_is_at_its_line_of_the_spec() {
    for (code, line) in [
        ("'''\n__global__ void k() {\n  oops;\n}'''", 4),
        ("'''__global__ void k() {\n  oops;\n}'''", 3),
        ("'__global__ void k() { oops; }'", 2),
        (r#""__global__ void k() {\n\n\n oops; }""#, 2),
        ("\"\"\"\n__global__ \\\nvoid \\\nk() {\n  oops;\n}\"\"\"", 6),
    ] {
        run(&spec(&format!("code = {code}")))
            .is("invalid")
            .says("kernel::compile", &format!("spec.toml:{line}: "));
    }
}

#[test]
fn an_error_in_a_header_is_quoted_from_the_header() {
    let project = Project::with_spec(&spec("source = 'kernels/k.hip'"));
    project.write("kernels/k.hip", "#include \"k.h\"\n__global__ void k() {}");
    project.write("kernels/k.h", "\n__device__ int x = oops; // the quoted line\n");
    let outcome = project.run(&[]);
    outcome.is("invalid").says("kernel::compile", "kernels/k.h:2: ");
    assert!(outcome.stdout.contains("the quoted line"), "{}", outcome.stdout);
}

#[test]
fn a_misspelt_kernel_gets_a_suggestion() {
    let spec = with_kernels(&(launch("end_bye", "1") + "error = 'assert'"));
    run(&spec).is("invalid").says("kernel::unknown", "`end_by`").points_at(&spec, "end_bye");
}
