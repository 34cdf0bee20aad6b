//! Many calls, failing ones among them, leave the heap as it was. It is one test, alone in its process.
//! `LEAK_ROUNDS` shortens it for valgrind.

#![allow(clippy::undocumented_unsafe_blocks)]

mod support;

use support::calls::*;
use support::*;
use tensorlink_sys::torch::{tl_value as V, *};

/// glibc's `struct mallinfo2`.
#[repr(C)]
struct HeapFacts([usize; 10]);

unsafe extern "C" {
    safe fn mallinfo2() -> HeapFacts;
}

fn heap_bytes() -> usize {
    let HeapFacts([_, _, _, _, mapped, _, _, used, ..]) = mallinfo2();
    mapped + used
}

/// Each round calls the ABI at least this often, not counting the calls that free.
const CALLS: usize = 20;

#[test]
fn a_million_calls_leak_nothing() {
    let rounds = std::env::var("LEAK_ROUNDS").map_or(1_000_000 / CALLS, |rounds| rounds.parse().unwrap());
    let [add, split, cat] = ["aten::add.Tensor", "aten::unbind.int", "aten::cat"].map(|name| Op::find(name).unwrap());
    let module = Module::define(c"def forward(self, x: Dict[str, Tensor]):\n    return [x], ('text', [1])\n").unwrap();
    let round = |index: usize| unsafe {
        let x = vector(&[1., 2.]);
        check(tl_tensor_set_requires_grad(x.0, true)).unwrap();
        let sum = add.call(&[x.value(), x.value()]).unwrap();
        let parts = split.call(&[sum[0].0]).unwrap();
        let first = parts[0].0.payload.span.as_slice::<*mut tl_tensor>()[0];
        check(tl_autograd_backward(&first, std::ptr::null(), 1, 0)).unwrap();
        add.call(&[x.value(), V::double(1.)]).unwrap();
        module.call(c"forward", &[V::dict(&[tl_entry { key: V::string("k"), value: x.value() }])]).unwrap();
        let managed = get(|out| tl_tensor_to_dlpack(x.0, out)).unwrap();
        let shared = Tensor(get(|out| tl_tensor_from_dlpack(managed, out)).unwrap());
        assert_eq!(shared.values(), [1., 2.]);
        Owned::of(|out| tl_module_parameters(module.0, out)).unwrap();
        // One failure is the shim's, halfway through a list. The others are libtorch's, and slow.
        assert!(cat.call(&[V::list(&[x.value(), V::NONE])]).is_err());
        if index.is_multiple_of(20) {
            assert!(add.call(&[x.value(), vector(&[1.; 3]).value()]).is_err());
            assert!(split.call(&[x.value(), V::int(9)]).is_err());
            assert!(Module::from_bytes(b"PK\x03\x04").is_err());
        }
    };
    (0..50).for_each(round);
    let before = heap_bytes();
    (0..rounds).for_each(round);
    let growth = heap_bytes().saturating_sub(before);
    // Leaking the smallest heap block once every 20 rounds would add up to 80,000 bytes.
    assert!(growth < 40_000, "the heap grew by {growth} bytes");

    let before = heap_bytes();
    let kept: Vec<_> = (0..2000).map(|_| vector(&[1.])).collect();
    // Valgrind has a heap of its own, and does this check itself.
    assert!(before == 0 || heap_bytes() > before + 40_000, "the measure misses {} live tensors", kept.len());
}
