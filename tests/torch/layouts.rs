//! Where each field of each released struct lies. A program that was compiled earlier relies on these numbers.

#![cfg(target_pointer_width = "64")]

use std::collections::BTreeSet;

/// The types of every feature's bindings, whether or not the feature is enabled. The functions are left out.
#[allow(dead_code, non_camel_case_types, clippy::all)]
mod all {
    macro_rules! functions {
        ($($declarations:tt)*) => {};
    }
    include!("../../src/torch/bindings/accelerators.rs");
    include!("../../src/torch/bindings/aoti.rs");
    include!("../../src/torch/bindings/autograd.rs");
    include!("../../src/torch/bindings/core.rs");
    include!("../../src/torch/bindings/jit.rs");
    include!("../../src/torch/bindings/ops.rs");
    include!("../../src/torch/bindings/tensors.rs");
    include!("../../src/torch/bindings/values.rs");
}

/// Checks each `type (size, alignment) { field: offset }`, and gives the names of the types.
macro_rules! layouts {
    ($($name:ident ($size:literal, $alignment:literal) { $($field:ident: $offset:literal),+ })+) => {{
        $(
            assert_eq!((size_of::<all::$name>(), align_of::<all::$name>()), ($size, $alignment), stringify!($name));
            $(assert_eq!(std::mem::offset_of!(all::$name, $field), $offset, stringify!($name.$field));)+
        )+
        BTreeSet::from([$(stringify!($name)),+])
    }};
}

#[test]
fn every_struct_keeps_its_size_and_its_offsets() {
    let checked = layouts! {
        tl_backend_status (12, 4) {
            installed: 0, guard: 1, has_hooks: 2, hooks: 3, kernels: 4, registered: 5, usable: 6, device_count: 8
        }
        tl_device (8, 4) { kind: 0, index: 4 }
        tl_dlpack (64, 8) { view: 0, manager: 48, deleter: 56 }
        tl_dlpack_versioned (80, 8) { major: 0, minor: 4, manager: 8, deleter: 16, flags: 24, view: 32 }
        tl_dlpack_view (48, 8) {
            data: 0, device_type: 8, device_index: 12, dim: 16, type_code: 20, type_bits: 21, type_lanes: 22,
            sizes: 24, strides: 32, byte_offset: 40
        }
        tl_entry (48, 8) { key: 0, value: 24 }
        tl_function (32, 8) { forward: 0, backward: 8, deleter: 16, context: 24 }
        tl_memory (40, 8) { data: 0, length: 8, device: 16, deleter: 24, context: 32 }
        tl_memory_info (16, 8) { free: 0, total: 8 }
        tl_device_properties (24, 8) { major: 0, minor: 4, multiprocessors: 8, total_memory: 16 }
        tl_memory_stats (48, 8) {
            allocated: 0, peak_allocated: 8, reserved: 16, peak_reserved: 24, allocations: 32,
            out_of_memory_errors: 40
        }
        tl_package_options (24, 8) { model: 0, unpack_folder: 8, runners: 16, device_index: 20 }
        tl_parameter (56, 8) {
            name: 0, type_name: 8, alias: 16, default_value: 24, length: 48, keyword_only: 52, is_written: 53
        }
        tl_payload (16, 8) {
            boolean: 0, integer: 0, unsigned_integer: 0, real: 0, complex_parts: 0, tensor: 0, device: 0,
            generator: 0, stream: 0, object: 0, span: 0
        }
        tl_schema (56, 8) {
            name: 0, overload: 8, text: 16, arguments: 24, argument_count: 32, results: 40, result_count: 48
        }
        tl_span (16, 8) { data: 0, length: 8 }
        tl_stream (16, 8) { device: 0, id: 8 }
        tl_value (24, 8) { tag: 0, payload: 8 }
        tl_warning (24, 8) { message: 0, file: 8, line: 16 }
    };
    let with_fields = include_str!("exports.txt").lines().filter(|line| line.contains("{ pub "));
    assert_eq!(with_fields.filter_map(|line| line.split(' ').nth(1)).collect::<BTreeSet<_>>(), checked);
}
