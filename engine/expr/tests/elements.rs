//! Tests of conversions between values and elements.

use super::ElementType::*;
use super::*;
use crate::expr::element::ConversionError;

#[test]
fn c_names_are_aliases_of_the_types() {
    assert_eq!(ElementType::from_name("unsigned int"), Some(U32));
    assert_eq!(ElementType::from_name("size_t"), Some(U64));
    assert_eq!(ElementType::from_name("float").unwrap().to_string(), "f32");
}

#[test]
fn integers_wrap_and_floats_must_be_exact() {
    assert_eq!(I8.encode(&Value::Int(-1)), Ok(0xff));
    assert_eq!(U16.encode(&Value::Int(0x1_0002)), Ok(2));
    assert_eq!(Bool.encode(&Value::Int(256)), Ok(1));
    assert_eq!(I32.encode(&Value::F32(-2.0)), Ok(0xffff_fffe));
    assert_eq!(I64.encode(&Value::F64(i64::MIN as f64)), Ok(1 << 63));
    assert_eq!(U64.encode(&Value::F64(2f64.powi(63))), Ok(1 << 63));
    let inexact = [(I32, 0.5), (U8, 256.0), (U32, -1.0), (Bool, 2.0), (I32, f64::NAN)];
    for (element, float) in inexact.into_iter().chain([(I64, 2f64.powi(63)), (U64, 2f64.powi(64))])
    {
        let error = element.encode(&Value::F64(float));
        assert!(matches!(error, Err(ConversionError::Inexact { .. })), "{element} {float}");
    }
    assert_eq!(F32.encode(&text("1")).unwrap_err().to_string(), "`f32` cannot hold text");
}

#[test]
fn only_an_infinity_becomes_infinite() {
    assert_eq!(F16.encode(&Value::Int(65519)), Ok(0x7bff));
    assert_eq!(F16.encode(&Value::F64(f64::INFINITY)), Ok(0x7c00));
    for (element, value) in
        [(F16, Value::Int(65520)), (F32, Value::F64(1e39)), (Bf16, Value::F32(f32::MAX))]
    {
        let error = element.encode(&value);
        assert!(matches!(error, Err(ConversionError::Overflow { .. })), "{element}");
    }
}

#[test]
fn sixteen_bit_floats_are_rounded_once() {
    let tie = 1.0 + 2f64.powi(-11);
    assert_eq!(F16.encode(&Value::F64(tie)), Ok(0x3c00));
    assert_eq!(F16.encode(&Value::F64(tie + 2f64.powi(-50))), Ok(0x3c01));
    assert_eq!(F16.encode(&Value::F64(tie + 2f64.powi(-10) - 2f64.powi(-50))), Ok(0x3c01));
    assert_eq!(Bf16.encode(&Value::Int((1 << 60) + (1 << 52) + 1)), Ok(0x5d81));
}

#[test]
fn every_sixteen_bit_number_survives_decoding() {
    for element in [I16, U16, F16, Bf16] {
        for bits in 0..=0xffff {
            let value = element.decode(bits);
            if !matches!(value, Value::F32(float) if float.is_nan()) {
                assert_eq!(element.encode(&value), Ok(bits), "{element}");
            }
        }
    }
}
