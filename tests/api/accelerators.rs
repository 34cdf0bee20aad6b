//! What can be seen without a GPU. `link-tests/fixtures/gpu-check` has the rest.

use crate::*;

#[test]
fn the_cpu_has_one_stream_and_no_events() {
    unsafe {
        let stream = get(|out| tl_stream_current(CPU, out)).unwrap();
        assert_eq!(get(|out| tl_stream_default(CPU, out)).unwrap(), stream);
        assert_eq!(get(|out| tl_stream_from_pool(CPU, true, out)).unwrap(), stream);
        check(tl_stream_set_current(stream)).unwrap();
        check(tl_stream_synchronize(stream)).unwrap();
        assert!(get(|out| tl_stream_query(stream, out)).unwrap());
        assert_fails(get(|out| tl_event_new(TL_DEVICE_CPU, false, out)), TL_ERROR_NOT_IMPLEMENTED, "no events");
        assert_fails(get(|out| tl_memory_query(CPU, out)), TL_ERROR_NOT_IMPLEMENTED, "no caching allocator");
        assert_fails(get(|out| tl_graph_begin(stream, null(), out)), TL_ERROR_NOT_IMPLEMENTED, "no graphs");
        assert_fails(get(|out| tl_stream_from_native(CPU, null_mut(), out)), TL_ERROR_NOT_IMPLEMENTED, "only CUDA");
    }
}

#[test]
fn code_that_is_written_for_a_gpu_also_runs_on_the_cpu() {
    let (source, target) = (vector(&[1., 2.]), vector(&[0., 0.]));
    unsafe {
        let stream = get(|out| tl_stream_current(CPU, out)).unwrap();
        check(tl_tensor_copy_async(target.0, source.0)).unwrap();
        check(tl_tensor_record_stream(target.0, stream)).unwrap();
        check(tl_stream_wait(stream, stream)).unwrap();
        check(tl_dlpack_hand_over(target.0, 1)).unwrap();
        assert!(!get(|out| tl_tensor_is_pinned(target.0, out)).unwrap());
    }
    assert_eq!(target.values(), [1., 2.]);
}

/// No other test computes attention, so this one may change the setting of the process.
#[test]
fn attention_takes_only_the_chosen_kernels() {
    let set = |kernels| unsafe { check(tl_set_attention_kernels(kernels)) };
    let kernels = || get(|out| unsafe { tl_attention_kernels(out) }).unwrap();
    let earlier = kernels();
    for wrong in [0, -1, 16] {
        assert_fails(set(wrong), TL_ERROR_VALUE, "not a set of kernels");
    }
    assert_eq!(kernels(), earlier);

    // The CPU has had a flash kernel since 2.1, and this operator returns the number of the kernel that is chosen.
    let input = Tensor::floats(&[1.; 8], &[1, 1, 2, 4]);
    for (chosen, number) in [(TL_ATTENTION_MATH, "0"), (TL_ATTENTION_FLASH, "1")] {
        set(chosen).unwrap();
        assert_eq!(kernels(), chosen);
        assert!(!is_at_least(2, 1) || shown("aten::_fused_sdp_choice", &[input.value(); 3]) == number);
    }
    set(earlier).unwrap();
}

#[test]
fn each_call_on_an_unusable_backend_gives_that_backends_own_error() {
    for kind in [TL_DEVICE_CUDA, TL_DEVICE_XPU] {
        let Err(cause) = require_usable(kind) else { continue };
        let device = tl_device { kind, index: 0 };
        let stream = tl_stream { device, id: 0 };
        let outcomes = unsafe {
            [
                get(|out| tl_stream_current(device, out)).err(),
                get(|out| tl_stream_default(device, out)).err(),
                get(|out| tl_stream_from_pool(device, false, out)).err(),
                get(|out| tl_stream_query(stream, out)).err(),
                get(|out| tl_stream_native_handle(stream, out)).err(),
                check(tl_stream_set_current(stream)).err(),
                check(tl_stream_synchronize(stream)).err(),
                get(|out| tl_event_new(kind, true, out)).err(),
                get(|out| tl_memory_query(device, out)).err(),
                check(tl_memory_reset_peak(device)).err(),
                check(tl_memory_empty_cache(kind)).err(),
                get(|out| tl_memory_available(device, out)).err(),
                get(|out| tl_device_describe(device, out)).err(),
                get(|out| tl_device_name(device, out)).err(),
                get(|out| tl_stream_from_native(device, null_mut(), out)).err(),
                check(tl_stream_wait(stream, stream)).err(),
                get(|out| tl_dlpack_stream(stream, out)).err(),
                get(|out| tl_graph_begin(stream, null(), out)).err(),
                get(|out| tl_generator_new(device, 1, out)).err(),
                try_call("aten::ones", &[V::int_list(&[1]), V::NONE, V::NONE, V::device(device)]).err(),
            ]
        };
        for (index, outcome) in outcomes.into_iter().enumerate() {
            assert_eq!(
                outcome.map(|error| (error.kind(), error.message())),
                Some((cause.kind(), cause.message())),
                "{index}"
            );
        }
    }
}
