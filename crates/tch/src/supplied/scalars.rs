//! Scalars. Each is a `tl_value` that holds a number.

use crate::error::Result;
use tensorlink_sys::torch::*;

pub fn ats_int(number: i64) -> Result<tl_value> {
    Ok(tl_value::int(number))
}

pub fn ats_float(number: f64) -> Result<tl_value> {
    Ok(tl_value::double(number))
}

pub unsafe fn ats_to_float(scalar: &tl_value) -> Result<f64> {
    let payload = scalar.payload;
    match scalar.tag {
        TL_VALUE_DOUBLE => Ok(payload.real),
        TL_VALUE_INT => Ok(payload.integer as f64),
        TL_VALUE_UINT => Ok(payload.unsigned_integer as f64),
        TL_VALUE_BOOL => Ok(payload.boolean.into()),
        TL_VALUE_COMPLEX if payload.complex_parts[1] == 0. => Ok(payload.complex_parts[0]),
        _ => Err("the value cannot be converted to a real number: it has an imaginary part".into()),
    }
}

pub unsafe fn ats_to_int(scalar: &tl_value) -> Result<i64> {
    if scalar.tag == TL_VALUE_INT {
        return Ok(scalar.payload.integer);
    }
    let number = ats_to_float(scalar)?;
    match (i64::MIN as f64..i64::MAX as f64).contains(&number) {
        true => Ok(number as i64),
        false => Err(format!("the value {number} cannot be converted to type int64_t without overflow").into()),
    }
}

/// Prints a float as C++ does, with six significant digits.
pub unsafe fn ats_to_string(scalar: &tl_value) -> Result<String> {
    if scalar.tag == TL_VALUE_INT {
        return Ok(scalar.payload.integer.to_string());
    }
    let scientific = format!("{:.5e}", ats_to_float(scalar)?);
    let Some((digits, exponent)) = scientific.split_once('e') else { return Ok(scientific.to_lowercase()) };
    Ok(match exponent.parse()? {
        -4..6 => scientific.parse::<f64>()?.to_string(),
        exponent => format!("{}e{exponent:+03}", digits.parse::<f64>()?),
    })
}

pub fn ats_free(_: Option<Box<tl_value>>) -> Result {
    Ok(())
}
