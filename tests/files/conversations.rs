//! distilgpt2 with a key-value cache, which only `ci/full` compiles.

use crate::agreement::{assert_near, calls};
use crate::packages::Package;
use crate::*;

#[test]
#[ignore = "needs the folder of `cargo link-tests provide model-gpt2` in TEST_FILES"]
fn prefill_and_decode_share_a_cache_in_each_of_two_conversations() {
    let options = [("parallel_instances", tl_value::int(2))];
    let [prefill, decode] = [(); 2].map(|()| Package::open(&file("gpt2.pt2"), &options).unwrap());
    let buffers = Owned::of(|out| unsafe { tl_package_buffer_names(prefill.0, out) }).unwrap().strings();
    assert_eq!(buffers.len(), 13);

    let converse = || {
        let (prefill, decode) = (prefill.instance().unwrap(), decode.instance().unwrap());
        for name in buffers.iter().map(|name| std::ffi::CString::new(&**name).unwrap()) {
            decode.share(&name, &prefill.tensor(&name).unwrap()).unwrap();
        }
        for call in calls("gpt2") {
            let Some(expected) = call.outputs else { continue };
            let package = if call.inputs[0].sizes()[1] > 1 { &prefill } else { &decode };
            assert_near(&package.outputs(&call.inputs).unwrap(), &expected, "gpt2");
        }
    };
    std::thread::scope(|scope| (0..2).for_each(|_| drop(scope.spawn(converse))));
}
