//! Captures one step as a CUDA graph on the last GPU, and replays it for several inputs. The inputs come from pinned
//! memory, on a stream of the program's own, so the host waits only when it needs a result.

use std::mem::MaybeUninit;
use std::ptr::null;
use tensorlink_sys::torch::*;

const LENGTH: usize = 4;

/// Returns what a call stores in its out-parameter.
fn get<T>(call: impl FnOnce(*mut T) -> *mut tl_error) -> Result<T, Error> {
    let mut out = MaybeUninit::uninit();
    // SAFETY: each call that is passed here either fills its out-parameter or fails.
    unsafe { check(call(out.as_mut_ptr())).map(|()| out.assume_init()) }
}

/// The process ends after the last step, so nothing is freed here.
fn main() -> Result<(), Error> {
    let bytes = size_of::<[f32; LENGTH]>();
    // SAFETY: every pointer is to a live local or handle, and each length is that of its array.
    unsafe {
        require_usable(TL_DEVICE_CUDA)?;
        let gpu = tl_device { kind: TL_DEVICE_CUDA, index: get(|out| tl_cuda_device_count(out))? - 1 };
        let stream = get(|out| tl_stream_from_pool(gpu, false, out))?;
        check(tl_stream_set_current(stream))?;

        let (zeros, sizes) = ([0f32; LENGTH], [LENGTH as i64]);
        let zeros =
            get(|out| tl_tensor_from_data(zeros.as_ptr().cast(), bytes, TL_DTYPE_FLOAT32, sizes.as_ptr(), 1, out))?;
        let pinned = || get(|out| tl_tensor_pin(zeros, out));
        let on_gpu = || get(|out| tl_tensor_to_device(zeros, gpu, out));
        let (fed, input, cache) = (pinned()?, on_gpu()?, on_gpu()?);

        // The step keeps its input in a cache, and doubles it. Every replay uses the memory of these very tensors.
        let graph = get(|out| tl_graph_begin(stream, null(), out))?;
        check(tl_tensor_copy_async(cache, input))?;
        let doubled = get(|out| tl_tensor_add(cache, cache, out))?;
        check(tl_graph_end(graph))?;

        let results = [("cached", cache, pinned()?), ("doubled", doubled, pinned()?)];
        for step in 1..=3 {
            let mut values = [step as f32; LENGTH];
            check(tl_tensor_write(fed, TL_DTYPE_FLOAT32, values.as_ptr().cast(), bytes))?;
            check(tl_tensor_copy_async(input, fed))?;
            check(tl_graph_replay(graph))?;
            for (_, on_gpu, on_host) in results {
                check(tl_tensor_copy_async(on_host, on_gpu))?;
            }
            // Until this returns, the results are not there, and `fed` must not change.
            check(tl_stream_synchronize(stream))?;
            for (name, _, on_host) in results {
                check(tl_tensor_read(on_host, TL_DTYPE_FLOAT32, values.as_mut_ptr().cast(), bytes))?;
                println!("step {step} on cuda:{}: {name} {values:?}", gpu.index);
            }
        }
    }
    Ok(())
}
