//! Constructors for arguments. A value does not own what it points to, so the data must outlive the call.

use super::*;

impl tl_value {
    /// Python's `None`.
    pub const NONE: Self = Self::int(0).tagged(TL_VALUE_NONE);
    /// An omitted argument, which takes the schema's default.
    pub const DEFAULT: Self = Self::int(0).tagged(TL_VALUE_DEFAULT);

    #[inline]
    const fn tagged(self, tag: tl_value_tag) -> Self {
        Self { tag, ..self }
    }

    #[inline]
    const fn span<T>(tag: tl_value_tag, items: &[T]) -> Self {
        Self { tag, payload: tl_payload { span: tl_span { data: items.as_ptr().cast(), length: items.len() } } }
    }

    /// Creates a `bool` argument.
    #[inline]
    pub const fn bool(boolean: bool) -> Self {
        Self { tag: TL_VALUE_BOOL, payload: tl_payload { boolean } }
    }

    /// Creates an `int` argument, which also serves for a dtype, a layout or a memory format.
    #[inline]
    pub const fn int(integer: i64) -> Self {
        Self { tag: TL_VALUE_INT, payload: tl_payload { integer } }
    }

    /// Creates a `Scalar` argument that may be larger than `i64::MAX`.
    #[inline]
    pub const fn uint(unsigned_integer: u64) -> Self {
        Self { tag: TL_VALUE_UINT, payload: tl_payload { unsigned_integer } }
    }

    /// Creates a `float` argument.
    #[inline]
    pub const fn double(real: f64) -> Self {
        Self { tag: TL_VALUE_DOUBLE, payload: tl_payload { real } }
    }

    /// Creates a complex argument from its real and imaginary parts.
    #[inline]
    pub const fn complex(complex_parts: [f64; 2]) -> Self {
        Self { tag: TL_VALUE_COMPLEX, payload: tl_payload { complex_parts } }
    }

    /// Creates an argument that borrows a tensor.
    #[inline]
    pub const fn tensor(tensor: *mut tl_tensor) -> Self {
        Self { tag: TL_VALUE_TENSOR, payload: tl_payload { tensor } }
    }

    /// Creates a device argument.
    #[inline]
    pub const fn device(device: tl_device) -> Self {
        Self { tag: TL_VALUE_DEVICE, payload: tl_payload { device } }
    }

    /// Creates an argument that borrows a generator.
    #[inline]
    pub const fn generator(generator: *mut tl_generator) -> Self {
        Self { tag: TL_VALUE_GENERATOR, payload: tl_payload { generator } }
    }

    /// Creates a stream argument.
    #[inline]
    pub const fn stream(stream: tl_stream) -> Self {
        Self { tag: TL_VALUE_STREAM, payload: tl_payload { stream } }
    }

    /// Creates a string argument that borrows `text`.
    #[inline]
    pub const fn string(text: &str) -> Self {
        Self::span(TL_VALUE_STRING, text.as_bytes())
    }

    /// Creates a `bool[]` argument that borrows `items`.
    #[inline]
    pub const fn bool_list(items: &[bool]) -> Self {
        Self::span(TL_VALUE_BOOL_LIST, items)
    }

    /// Creates an `int[]` argument that borrows `items`.
    #[inline]
    pub const fn int_list(items: &[i64]) -> Self {
        Self::span(TL_VALUE_INT_LIST, items)
    }

    /// Creates a `float[]` argument that borrows `items`.
    #[inline]
    pub const fn double_list(items: &[f64]) -> Self {
        Self::span(TL_VALUE_DOUBLE_LIST, items)
    }

    /// Creates a `Tensor[]` or `Tensor?[]` argument that borrows `items`. A null pointer stands for `None`.
    #[inline]
    pub const fn tensor_list(items: &[*mut tl_tensor]) -> Self {
        Self::span(TL_VALUE_TENSOR_LIST, items)
    }

    /// Creates a list argument that borrows `items`, which may be of any type.
    #[inline]
    pub const fn list(items: &[Self]) -> Self {
        Self::span(TL_VALUE_LIST, items)
    }

    /// Creates a tuple argument that borrows `items`.
    #[inline]
    pub const fn tuple(items: &[Self]) -> Self {
        Self::span(TL_VALUE_TUPLE, items)
    }

    /// Creates a dict argument that borrows `items`.
    #[inline]
    pub const fn dict(items: &[tl_entry]) -> Self {
        Self::span(TL_VALUE_DICT, items)
    }
}

impl tl_span {
    /// Returns the span's elements as a slice.
    ///
    /// # Safety
    ///
    /// `T` must be the element type that the value's tag implies, and the elements must outlive `'a`.
    pub unsafe fn as_slice<'a, T>(self) -> &'a [T] {
        // SAFETY: the caller guarantees the elements' type and lifetime. Only an empty span may be null.
        if self.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data.cast(), self.length) } }
    }
}
