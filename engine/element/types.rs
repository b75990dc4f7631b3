//! The table of element types, which buffers' elements and kernels' scalar parameters have.
//!
//! Other code reads a fact from this table, or matches on the type with no wildcard, so that the
//! compiler names each place that a new type needs. See `docs/internals/adding-a-type.md`.

use std::fmt;
use std::ops::RangeInclusive;

use half::{bf16, f16};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// A scalar type as it lies in memory. Suites that are compiled ahead of time store its serde name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

/// The five types that expressions compute in. Each element type widens to one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideType {
    Bool,
    I64,
    U64,
    F32,
    F64,
}

/// A binary float: a sign bit, then the exponent, then the fraction.
#[derive(Clone, Copy)]
pub struct FloatFormat {
    pub exponent_bits: usize,
    pub fraction_bits: usize,
    /// Four bytes that, repeated through a buffer, make every element a NaN that means "unwritten".
    pub poison: u32,
    /// Adding this to `poison`, up to 15 times, gives other NaNs for other buffers.
    pub poison_step: u32,
    /// The Python name of a format that NumPy lacks. NumPy saves such elements as raw bytes.
    pub python_name: Option<&'static str>,
}

/// IEEE 754's binary16: about 3 decimal digits, up to 65504.
const BINARY16: FloatFormat = FloatFormat {
    exponent_bits: 5,
    fraction_bits: 10,
    poison: 0x7ea0_7ea0,
    poison_step: 0x1_0001,
    python_name: None,
};
/// bfloat16, the upper half of a binary32: about 2 decimal digits, up to 3.39e38.
const BFLOAT16: FloatFormat = FloatFormat {
    exponent_bits: 8,
    fraction_bits: 7,
    poison: 0x7fe0_7fe0,
    poison_step: 0x1_0001,
    python_name: Some("ml_dtypes.bfloat16"),
};
/// IEEE 754's binary32: about 7 decimal digits, up to 3.40e38.
const BINARY32: FloatFormat = FloatFormat {
    exponent_bits: 8,
    fraction_bits: 23,
    poison: 0x7ffa_de00,
    poison_step: 1,
    python_name: None,
};
/// IEEE 754's binary64: about 16 decimal digits, up to 1.80e308. Two copies of binary32's poison
/// are a NaN in this format too.
const BINARY64: FloatFormat = FloatFormat { exponent_bits: 11, fraction_bits: 52, ..BINARY32 };

#[derive(Clone, Copy)]
struct Row {
    /// The names that a spec may use. Messages show the first. The C names are those of LP64.
    names: &'static [&'static str],
    /// The names that the demangler gives the type in a kernel's signature.
    cpp_names: &'static [&'static str],
    kind: ElementKind,
    size: usize,
    float: Option<FloatFormat>,
    /// See [`ElementType::extremes`].
    extremes: [u32; 2],
}

const fn integer(kind: ElementKind, size: usize, extremes: [u32; 2]) -> Row {
    Row { names: &[], cpp_names: &[], kind, size, float: None, extremes }
}

const fn float(format: FloatFormat, extremes: [u32; 2]) -> Row {
    let size = (1 + format.exponent_bits + format.fraction_bits) / 8;
    Row { float: Some(format), ..integer(ElementKind::Float, size, extremes) }
}

impl Row {
    const fn names(self, names: &'static [&'static str]) -> Self {
        Self { names, ..self }
    }

    const fn cpp_names(self, cpp_names: &'static [&'static str]) -> Self {
        Self { cpp_names, ..self }
    }
}

const fn row(element: ElementType) -> Row {
    use ElementKind::{Signed, Unsigned};
    use ElementType::*;
    match element {
        I8 => integer(Signed, 1, [0x8080_8080, 0x7f7f_7f7f])
            .names(&["i8", "char", "signed char", "int8_t"])
            .cpp_names(&["signed char"]),
        I16 => integer(Signed, 2, [0x8000_8000, 0x7fff_7fff])
            .names(&["i16", "short", "int16_t"])
            .cpp_names(&["short"]),
        I32 => integer(Signed, 4, [0x8000_0000, 0x7fff_ffff])
            .names(&["i32", "int", "int32_t"])
            .cpp_names(&["int"]),
        I64 => integer(Signed, 8, [0x8000_0000, 0x7fff_ffff])
            .names(&["i64", "long", "long long", "ptrdiff_t", "intptr_t", "int64_t"])
            .cpp_names(&["long", "long long"]),
        U8 => integer(Unsigned, 1, [0x8080_8080, u32::MAX])
            .names(&["u8", "unsigned char", "uint8_t"])
            .cpp_names(&["unsigned char"]),
        U16 => integer(Unsigned, 2, [0x8000_8000, u32::MAX])
            .names(&["u16", "unsigned short", "uint16_t"])
            .cpp_names(&["unsigned short", "char16_t"]),
        U32 => integer(Unsigned, 4, [0x8000_0000, u32::MAX])
            .names(&["u32", "unsigned", "unsigned int", "uint32_t"])
            .cpp_names(&["unsigned int", "char32_t"]),
        U64 => integer(Unsigned, 8, [0x8000_0000, u32::MAX])
            .names(&[
                "u64",
                "unsigned long",
                "unsigned long long",
                "size_t",
                "uintptr_t",
                "uint64_t",
            ])
            .cpp_names(&["unsigned long", "unsigned long long"]),
        F16 => float(BINARY16, [0xfbff_fbff, 0x7bff_7bff])
            .names(&["f16", "half", "__half", "_Float16"])
            .cpp_names(&["half", "__half", "_Float16"]),
        Bf16 => float(BFLOAT16, [0xff7f_ff7f, 0x7f7f_7f7f])
            .names(&["bf16", "bfloat16", "__hip_bfloat16", "__nv_bfloat16"])
            .cpp_names(&[
                "__hip_bfloat16",
                "hip_bfloat16",
                "__nv_bfloat16",
                "__bf16",
                "std::bfloat16_t",
            ]),
        F32 => float(BINARY32, [0xff7f_ffff, 0x7f7f_ffff])
            .names(&["f32", "float"])
            .cpp_names(&["float"]),
        F64 => float(BINARY64, [0xffef_ffff, 0x7fef_ffff])
            .names(&["f64", "double"])
            .cpp_names(&["double"]),
        Bool => {
            integer(ElementKind::Bool, 1, [0, 0x0101_0101]).names(&["bool"]).cpp_names(&["bool"])
        }
    }
}

/// The rows as an array, because checks read a fact once for each element that they compare.
static ROWS: [Row; ElementType::ALL.len()] = {
    let (mut rows, mut index) = ([row(ElementType::Bool); _], 0);
    while index < rows.len() {
        rows[index] = row(ElementType::ALL[index]);
        index += 1;
    }
    rows
};

impl ElementType {
    pub const ALL: &[Self] = Self::VARIANTS;

    fn find(test: impl Fn(Self) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|element| test(*element))
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The type that a spec means by `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::find(|element| element.row().names.contains(&name))
    }

    /// Every name that [`Self::from_name`] accepts: the types' own names, and then the aliases.
    pub fn names() -> impl Iterator<Item = &'static str> {
        let aliases = ROWS.iter().flat_map(|row| &row.names[1..]).copied();
        ROWS.iter().map(|row| row.names[0]).chain(aliases)
    }

    /// The type that a demangled C++ name stands for.
    pub fn from_cpp_name(name: &str) -> Option<Self> {
        match name {
            // Whether plain `char` is signed depends on the host, and GPU compilers follow it.
            "char" => Some(if std::ffi::c_char::MIN == 0 { Self::U8 } else { Self::I8 }),
            _ => Self::find(|element| element.row().cpp_names.contains(&name)),
        }
    }

    /// The fundamental C++ type of this kind and size.
    pub fn fundamental(kind: ElementKind, size: usize) -> Option<Self> {
        Self::find(|it| it.is_fundamental() && it.kind() == kind && it.size() == size)
    }

    /// Whether every C++ compiler has this type, with literals. Floats below 32 bits are classes
    /// or extensions.
    pub fn is_fundamental(self) -> bool {
        !self.is_float() || self.size() >= size_of::<f32>()
    }

    pub fn kind(self) -> ElementKind {
        self.row().kind
    }

    /// The size in bytes: 1, 2, 4 or 8.
    pub fn size(self) -> usize {
        self.row().size
    }

    pub fn float_format(self) -> Option<&'static FloatFormat> {
        self.row().float.as_ref()
    }

    /// Two patterns of four bytes that, repeated through unwritten memory, give very low and very
    /// high elements. Floats stay finite, so that a kernel may still multiply its padding by zero.
    /// An unsigned integer has the signed one's low pattern, since a separate run fills with zeros.
    pub fn extremes(self) -> [u32; 2] {
        self.row().extremes
    }

    pub fn wide(self) -> WideType {
        match self.kind() {
            ElementKind::Bool => WideType::Bool,
            ElementKind::Unsigned if self.size() == 8 => WideType::U64,
            ElementKind::Signed | ElementKind::Unsigned => WideType::I64,
            ElementKind::Float if self.size() == 8 => WideType::F64,
            ElementKind::Float => WideType::F32,
        }
    }

    pub fn is_float(self) -> bool {
        self.kind() == ElementKind::Float
    }

    /// Whether this is a signed or an unsigned integer. `bool` is neither.
    pub fn is_integer(self) -> bool {
        self.is_signed() || self.kind() == ElementKind::Unsigned
    }

    pub fn is_signed(self) -> bool {
        self.kind() == ElementKind::Signed
    }

    /// Whether this is an integer of one byte. A pointer to one may point to data of any type.
    pub fn is_byte(self) -> bool {
        self.is_integer() && self.size() == 1
    }

    /// The type of arithmetic on the two, by C's usual conversions once both are widened.
    pub fn common(self, other: Self) -> Self {
        let ranked = [Self::F64, Self::F32, Self::U64];
        let is_operand = |it: &Self| [self.wide(), other.wide()].contains(&it.wide());
        ranked.into_iter().find(is_operand).unwrap_or(Self::I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        Self::fundamental(ElementKind::Unsigned, self.size()).expect("every size has one")
    }

    /// The values of an integer or of `bool`. `None` for a float.
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        let values = 1i128 << (8 * self.size());
        match self.kind() {
            ElementKind::Bool => Some(0..=1),
            ElementKind::Signed => Some(-values / 2..=values / 2 - 1),
            ElementKind::Unsigned => Some(0..=values - 1),
            ElementKind::Float => None,
        }
    }

    /// The bits of each of the little-endian elements in `bytes`.
    pub fn each_in(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks(self.size()).map(word)
    }

    /// The integer with these bits.
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        let extended = (bits << unused).cast_signed() >> unused;
        if self.is_signed() { extended.into() } else { bits.into() }
    }

    /// The value of the element with these bits.
    pub fn to_f64(self, bits: u64) -> f64 {
        use ElementType::*;
        match self {
            F16 => f16::from_bits(bits as u16).into(),
            Bf16 => bf16::from_bits(bits as u16).into(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | Bool => self.to_integer(bits) as f64,
        }
    }

    /// The bits of a float of this type near `value`; an integer type is taken as `f64`. The
    /// 16-bit types round through `f32`, which gives the same result on every processor.
    pub fn float_near(self, value: f64) -> u64 {
        use ElementType::*;
        match self {
            F16 => f16::from_f32(value as f32).to_bits().into(),
            Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            F64 | I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | Bool => value.to_bits(),
        }
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.row().names[0])
    }
}

/// The bits of one little-endian element.
pub fn word(element: &[u8]) -> u64 {
    element.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_its_own_names_and_a_size_that_the_evaluator_can_load() {
        for &element in ElementType::ALL {
            let Row { names, cpp_names, size, .. } = element.row();
            assert!(names.iter().all(|name| ElementType::from_name(name) == Some(element)));
            assert!(cpp_names.iter().all(|name| ElementType::from_cpp_name(name) == Some(element)));
            assert_eq!(serde_json::to_value(element).unwrap(), names[0]);
            assert!([1, 2, 4, 8].contains(size), "{element}");
        }
    }
}
