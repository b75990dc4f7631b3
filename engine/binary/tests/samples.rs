//! Small files of each format, made with no GPU toolchain.

use serde_json::json;

use super::super::elf_file::{ELF_MAGIC, EM_AMDGPU, EM_CUDA};
use super::super::{Packing, bundle};
use super::{packed, part};

const PROGBITS: u32 = 1;
const SYMTAB: u32 = 2;
const STRTAB: u32 = 3;
const NOTE: u32 = 7;
const EM_X86_64: u16 = 62;

pub const SQUARE: &str = "_Z6squareIfEvPT_PKS0_m";

pub const PTX: &str = r#"// A comment with a .entry and a {.
.version 8.0
.target sm_75, debug
.address_size 64
.file 1 "a } b.cu"
.global .align 1 .b8 $str[2] = {65, 0};
.extern .entry elsewhere(.param .u32 a);
.visible .entry _Z6squareIfEvPT_PKS0_m(.param .u64 a, .param .u64 b, .param .u64 c) {
  /* } */ ld.global.f32 %f1, [%rd4];
}
.entry plain(.param .u8 a, .param .u64 .ptr .global .align 16 b, .param .f64 c,
             .param .align 16 .b8 d[8], .param .b64 e) .maxntid 64, 1, 1 .pragma "nounroll"; {
  { ret; }
}
"#;

/// An ELF file with the string table as section 1, and `sections` from 2 on.
fn elf(machine: u16, flags: u32, sections: &[(&str, u32, &[u8])]) -> Vec<u8> {
    let mut names = format!("\0{SQUARE}\0").into_bytes();
    let (mut body, mut table) = (Vec::new(), vec![0; 64]);
    let mut rows = Vec::new();
    for &(name, kind, data) in sections {
        rows.push((names.len(), kind, data));
        names.extend(name.bytes().chain([0]));
    }
    rows.insert(0, (0, STRTAB, &names));
    for (name, kind, data) in &rows {
        let entry_size = if *kind == SYMTAB { 24 } else { 0 };
        let words =
            [name | (*kind as usize) << 32, 0, 0, 64 + body.len(), data.len(), 1, 4, entry_size];
        table.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        body.extend(*data);
        body.resize(body.len().next_multiple_of(8), 0);
    }
    let mut header = [ELF_MAGIC, &[2, 1, 1, 0, 8], &[0; 7]].concat();
    header.extend([2, machine, 1, 0].map(u16::to_le_bytes).concat());
    header.extend([0, 0, 64 + body.len()].map(usize::to_le_bytes).concat());
    header.extend(flags.to_le_bytes());
    header.extend([64, 56, 0, 64, 1 + rows.len() as u16, 1].map(u16::to_le_bytes).concat());
    [header, body, table].concat()
}

/// A code object whose kernels each take two pointers and an 8-byte value.
pub fn code_object(target: &str, symbols: &[&str]) -> Vec<u8> {
    let kinds = ["global_buffer", "global_buffer", "by_value", "hidden_block_count_x"];
    let arguments: Vec<_> = (kinds.iter().enumerate())
        .map(|(index, kind)| json!({".offset": 8 * index, ".size": 8, ".value_kind": kind}))
        .collect();
    let kernel = |symbol| {
        json!({".name": symbol, ".args": arguments, ".vgpr_count": 5, ".sgpr_count": 14,
            ".group_segment_fixed_size": 256, ".unknown": [[1]]})
    };
    let metadata = json!({"amdhsa.target": format!("amdgcn-amd-amdhsa--{target}"),
        "amdhsa.kernels": symbols.iter().map(kernel).collect::<Vec<_>>()});
    let metadata = rmp_serde::to_vec(&metadata).unwrap();
    let header = [7, metadata.len() as u32, 32].map(u32::to_le_bytes).concat();
    elf(EM_AMDGPU, 0, &[(".note", NOTE, &[&header, &b"AMDGPU\0\0"[..], &metadata].concat())])
}

pub fn cubin(number: u32) -> Vec<u8> {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let symbols = words(&[0, 0, 0, 0, 0, 0, 1, 0x0003_1012, 0, 0, 8, 0]);
    let parameters = [2, 1, 0].map(|n| words(&[0x000c_1704, 0, n | (8 * n) << 16, 8 << 18]));
    let sections: [(_, _, &[u8]); _] = [
        (".symtab", SYMTAB, &symbols),
        (".text", PROGBITS, &[0; 8]),
        (".nv.info", PROGBITS, &words(&[0x0008_2f04, 1, 12])),
        (&*format!(".nv.info.{SQUARE}"), PROGBITS, &parameters.concat()),
    ];
    elf(EM_CUDA, number << 8, &sections)
}

pub fn bundle(targets: &[&str], packing: Packing, hip_major: u32) -> Vec<u8> {
    let parts: Vec<_> = targets.iter().map(|it| part(it, code_object(it, &[SQUARE]))).collect();
    packed(&parts, packing, hip_major)
}

/// A compressed bundle of version 1, which has no total size. Current tools do not write it.
pub fn zlib_bundle() -> Vec<u8> {
    let plain = bundle(&["gfx90a"], Packing::Plain, 6);
    let sizes_and_hash = &bundle::compress(&plain, 6).unwrap()[12..24];
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&plain, 6);
    [b"CCOB\x01\0\0\0", sizes_and_hash, &packed].concat()
}

pub fn fatbin(packing: Packing, cuda_major: u32) -> Vec<u8> {
    packed(&[part("sm_90", cubin(90)), part("compute_75", PTX.into())], packing, cuda_major)
}

pub fn host_file(section: &str, modules: &[Vec<u8>]) -> Vec<u8> {
    elf(EM_X86_64, 0, &[(section, PROGBITS, &modules.join(&[0; 5][..]))])
}

/// One of each format and packing.
pub fn all() -> Vec<Vec<u8>> {
    let amd = |packing, major| bundle(&["gfx942:xnack-", "gfx11-generic"], packing, major);
    vec![
        code_object("gfx942", &[SQUARE, "plain"]),
        cubin(90),
        amd(Packing::Plain, 6),
        amd(Packing::Compressed, 6),
        amd(Packing::Compressed, 7),
        zlib_bundle(),
        fatbin(Packing::Plain, 13),
        fatbin(Packing::Compressed, 12),
        fatbin(Packing::Compressed, 13),
        host_file(".hip_fatbin", &[zlib_bundle(), amd(Packing::Compressed, 7)]),
        host_file(".nv_fatbin", &[fatbin(Packing::Plain, 13), fatbin(Packing::Compressed, 13)]),
        PTX.into(),
    ]
}
