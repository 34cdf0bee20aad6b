//! CUDA graphs.

use super::Stream;
use super::bridge::{done, get};
use tch::Result;
use tensorlink_sys::torch::*;

/// Work for a GPU that was captured once, and is replayed with one call.
///
/// A replay reads and writes the very memory that the captured calls did, so copy new inputs into those tensors. The
/// graph keeps alive the tensors, modules and packages that the capture used.
#[derive(Debug)]
pub struct Graph(*mut tl_graph);

// SAFETY: a caller gets a graph only once its capture has ended, and then any one thread may use it.
unsafe impl Send for Graph {}

impl Graph {
    /// Captures the work that `body` queues, and does not run it. Returns the graph and what `body` returned, whose
    /// tensors each replay fills.
    ///
    /// Run the same work once before, so that libraries such as cuBLAS set themselves up. Reading a tensor, or any other
    /// wait for the device, makes the capture fail.
    pub fn capture<T>(stream: Stream, body: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        Self::capture_in(std::ptr::null(), stream, body)
    }

    /// Works like [`capture`](Self::capture), and takes new tensors from this graph's memory. Replay the two only in the
    /// order of their capture, and never side by side, or their results are wrong.
    pub fn capture_sharing_memory<T>(&self, stream: Stream, body: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        Self::capture_in(self.0, stream, body)
    }

    fn capture_in<T>(pool_of: *const tl_graph, stream: Stream, body: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        // SAFETY: `pool_of` is null or live. If `body` fails or panics, dropping the graph ends the capture on this thread.
        let graph = Self(unsafe { get(|out| tl_graph_begin(stream.0, pool_of, out)) }?);
        let result = body()?;
        // SAFETY: this thread began the capture.
        unsafe { done(tl_graph_end(graph.0)) }?;
        Ok((graph, result))
    }

    /// Queues the graph's work on the current stream. Fails if one of its tensors has been resized to other memory.
    pub fn replay(&mut self) -> Result<()> {
        // SAFETY: the graph is live, and no other thread has it.
        unsafe { done(tl_graph_replay(self.0)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: `self` owns the graph.
        unsafe { tl_graph_free(self.0) }
    }
}
