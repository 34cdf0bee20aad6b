//! Keeps glibc from giving a model's scratch memory back to the system after each run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::Once;

/// glibc learns only from blocks of up to 32 MiB, with its own header.
const BLOCK: Layout = Layout::new::<[u8; 31 << 20]>();

/// Has glibc keep up to 62 MiB of free memory in a heap, by allocating and freeing one block that is never touched.
///
/// glibc keeps twice the size of the largest block that it has unmapped (mallopt(3), `M_MMAP_THRESHOLD`). The
/// convolutions of a static libtorch free more than that in a run, so each run would fault its pages in again. Unlike
/// `mallopt`, this changes nothing for a program that has set its own thresholds or has another allocator.
pub fn keep_scratch_memory() {
    static RAISED: Once = Once::new();
    // SAFETY: the layout is not empty, and the block is freed with it.
    RAISED.call_once(|| unsafe {
        let block = black_box(System.alloc(BLOCK));
        if !block.is_null() {
            System.dealloc(block, BLOCK);
        }
    });
}
