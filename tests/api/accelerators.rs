//! What can be seen without a GPU. `ci/gpu-kit` has the rest.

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
    }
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
