//! The C++ types of numbers that the ABI's functions take.

#![allow(non_camel_case_types, missing_docs)]

/// The bits of a `c10::Half`, which is a 16-bit number of IEEE 754.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default)]
pub struct c10_Half {
    pub x: u16,
}

/// The bits of a `c10::BFloat16`, which are the upper half of an `f32`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default)]
pub struct c10_BFloat16 {
    pub x: u16,
}

/// A `c10::complex<float>`.
#[repr(C, align(8))]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct c10_complex64 {
    pub real: f32,
    pub imag: f32,
}

/// A `c10::complex<double>`.
#[repr(C, align(16))]
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct c10_complex128 {
    pub real: f64,
    pub imag: f64,
}
