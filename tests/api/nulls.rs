use crate::*;

/// Calls each function with zero in every argument.
macro_rules! with_zeros {
    ($($function:ident($($argument:tt)*))*) => {
        [$((stringify!($function), unsafe { check($function($(with_zeros!(@ $argument)),*)) })),*]
    };
    (@ $argument:tt) => { std::mem::zeroed() };
}

#[test]
fn a_null_out_parameter_or_handle_is_an_error() {
    let outcomes = with_zeros! {
        tl_dtype_name(_ _) tl_dtype_parse(_ _) tl_dtype_size(_ _) tl_tensor_read(_ _ _ _) tl_tensor_write(_ _ _ _)
        tl_tensor_from_memory(_ _ _ _ _ _) tl_mode_grad(_ _) tl_mode_inference(_ _) tl_mode_is_grad(_) tl_threads(_)
        tl_generator_set_seed(_ _) tl_generator_set_state(_ _) tl_event_record(_ _) tl_event_block(_ _)
        tl_schema_check(_ _ _) tl_library_load(_) tl_op_list(_) tl_op_call(_ _ _ _ _) tl_tensor_set_requires_grad(_ _)
        tl_tensor_set_grad(_ _) tl_function_apply(_ _ _ _ _) tl_function_save(_ _) tl_function_mark_dirty(_ _)
        tl_function_mark_non_differentiable(_ _) tl_autograd_grad(_ _ _ _ _ _ _) tl_error_new(_ _)
        tl_module_add_tensor(_ _ _ _) tl_module_define(_ _) tl_module_set_training(_ _) tl_module_to_device(_ _)
        tl_module_save(_ _) tl_module_from_bytes(_ _ _ _) tl_state_dict_save(_ _) tl_op_define(_ _ _ _)
        tl_kernel_return(_ _ _) tl_flag_get(_ _) tl_matmul_precision(_) tl_tensor_undefined(_) tl_autocast_nest(_ _)
        tl_set_quantized_engine(_) tl_module_convert(_ _ _) tl_trace_begin(_ _ _) tl_trace_end(_ _ _ _) tl_script_flag_get(_ _)
        tl_graph_begin(_ _ _) tl_graph_end(_) tl_graph_replay(_) tl_tensor_copy_async(_ _) tl_tensor_record_stream(_ _)
        tl_dlpack_hand_over(_ _) tl_attention_kernels(_) tl_memory_configure(_) tl_memory_settings(_)
        tl_tensor_lock_storage(_) tl_module_set_attribute(_ _ _) tl_module_save_with(_ _ _)
    };
    for (name, outcome) in outcomes {
        assert!(
            outcome.is_err_and(|error| error.kind() == TL_ERROR_VALUE && error.message().contains("null")),
            "{name}"
        );
    }
}

/// Calls each function with a valid out-parameter last, and zero in every other argument.
macro_rules! with_room {
    ($($function:ident($($argument:tt)*))*) => {
        [$((stringify!($function), get(|out| unsafe { $function($(with_zeros!(@ $argument),)* out) }).err())),*]
    };
}

#[test]
fn a_null_input_is_an_error() {
    let outcomes = with_room! {
        tl_dtype_parse(_) tl_tensor_retain(_) tl_tensor_dim(_) tl_tensor_strides(_ _) tl_tensor_storage_offset(_)
        tl_tensor_layout(_) tl_tensor_memory_format(_) tl_tensor_is_contiguous(_ _) tl_tensor_data(_)
        tl_tensor_to_string(_) tl_tensor_to_dtype(_ _) tl_tensor_to_dlpack(_) tl_tensor_to_dlpack_versioned(_)
        tl_tensor_from_dlpack(_) tl_tensor_from_dlpack_versioned(_) tl_generator_seed(_) tl_generator_state(_)
        tl_event_query(_) tl_tensor_storage(_) tl_model_identify(_) tl_op_find(_ _) tl_op_schema(_)
        tl_tensor_requires_grad(_) tl_tensor_grad(_) tl_function_saved(_ _) tl_function_needs_grad(_ _)
        tl_module_load(_ _) tl_module_new(_) tl_module_methods(_) tl_module_schema(_ _) tl_module_call(_ _ _ _)
        tl_module_parameters(_) tl_module_buffers(_) tl_module_is_training(_) tl_module_to_bytes(_)
        tl_state_dict_load(_) tl_state_dict_to_bytes(_) tl_object_class(_) tl_tensor_format(_ _) tl_capability(_)
        tl_object_new(_ _ _ _) tl_object_call(_ _ _ _) tl_object_attribute(_ _) tl_object_retain(_)
        tl_tensor_pin(_) tl_tensor_is_pinned(_) tl_range_new(_) tl_module_attribute(_ _) tl_module_attribute_names(_)
        tl_module_extra_files(_)
    };
    for (name, error) in outcomes {
        assert!(
            error.is_some_and(|error| error.kind() == TL_ERROR_VALUE && error.message().contains("null")),
            "{name}"
        );
    }
    let of_packages = with_room! {
        tl_package_load(_ _) tl_package_load_with(_ _) tl_package_run(_ _ _) tl_package_metadata(_)
        tl_package_call_spec(_) tl_package_weight_names(_) tl_package_open(_ _) tl_package_instance(_)
        tl_package_buffer_names(_) tl_package_tensor(_ _)
    };
    assert!(of_packages.iter().all(|(_, error)| error.is_some()));
}
