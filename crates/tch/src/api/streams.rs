//! The queues of work on a device, and points in them.

use super::bridge::{OnExit, done, get, handle, raw_device, tch_device};
use std::ffi::c_void;
use std::time::Duration;
use tch::{Device, Result, Tensor};
use tensorlink_sys::torch::*;

/// A queue of work on a device. Work on different streams runs in any order, unless one [waits](Self::wait) for another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stream(pub(super) tl_stream);

impl Stream {
    /// Returns the next stream from the device's pool.
    pub fn new(device: Device) -> Result<Self> {
        Self::from_pool(device, false)
    }

    /// Returns the next stream from the device's pool of those whose work goes first.
    pub fn high_priority(device: Device) -> Result<Self> {
        Self::from_pool(device, true)
    }

    fn from_pool(device: Device, has_priority: bool) -> Result<Self> {
        let device = raw_device(device)?;
        // SAFETY: the call only fills its out-parameter.
        unsafe { get(|out| tl_stream_from_pool(device, has_priority, out)) }.map(Self)
    }

    /// Returns the stream on which the calling thread queues work for a device.
    pub fn current(device: Device) -> Result<Self> {
        let device = raw_device(device)?;
        // SAFETY: the call only fills its out-parameter.
        unsafe { get(|out| tl_stream_current(device, out)) }.map(Self)
    }

    /// Returns the stream for a `cudaStream_t` that another library made on a device.
    ///
    /// # Safety
    ///
    /// The stream must never be destroyed while libtorch uses it, has tensors or cached memory that were made on it, or
    /// has a graph that was replayed on it.
    pub unsafe fn from_native(device: Device, handle: *mut c_void) -> Result<Self> {
        let device = raw_device(device)?;
        get(|out| tl_stream_from_native(device, handle, out)).map(Self)
    }

    /// Returns the driver's handle, such as a `cudaStream_t`. It needs libtorch 2.11.
    pub fn native_handle(self) -> Result<*mut c_void> {
        // SAFETY: the stream is one that the raw API returned.
        unsafe { get(|out| tl_stream_native_handle(self.0, out)) }
    }

    /// Returns the stream's device.
    pub fn device(self) -> Device {
        // Each stream was made for a device of tch.
        tch_device(self.0.device).unwrap_or(Device::Cpu)
    }

    /// Runs `body` with this stream and its device as the calling thread's current ones.
    pub fn scope<T>(self, body: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: both streams came from the raw API, and the guard is freed once, on this thread.
        unsafe {
            let guard = get(|out| tl_device_guard_new(self.0.device, out))?;
            let _restore_device = OnExit(|| tl_device_guard_free(guard));
            let earlier = get(|out| tl_stream_current(self.0.device, out))?;
            done(tl_stream_set_current(self.0))?;
            let _restore_stream = OnExit(|| tl_error_free(tl_stream_set_current(earlier)));
            Ok(body())
        }
    }

    /// Makes the work that is queued here later wait for all that `other` has now. The calling thread goes on.
    pub fn wait(self, other: Self) -> Result<()> {
        // SAFETY: both streams came from the raw API.
        unsafe { done(tl_stream_wait(self.0, other.0)) }
    }

    /// Makes the work that is queued here later wait for an event. The calling thread goes on.
    pub fn wait_for(self, event: &Event) -> Result<()> {
        // SAFETY: the event is live, and no other thread has it.
        unsafe { done(tl_event_block(event.0, self.0)) }
    }

    /// Blocks until all queued work is done.
    pub fn synchronize(self) -> Result<()> {
        // SAFETY: the stream came from the raw API.
        unsafe { done(tl_stream_synchronize(self.0)) }
    }

    /// Returns whether all queued work is done.
    pub fn is_done(self) -> Result<bool> {
        // SAFETY: the stream came from the raw API.
        unsafe { get(|out| tl_stream_query(self.0, out)) }
    }

    /// Tells the allocator that this stream uses a tensor which was made on another, as Python's `record_stream` does.
    pub fn record_use(self, tensor: &Tensor) -> Result<()> {
        // SAFETY: the tensor is live.
        unsafe { done(tl_tensor_record_stream(handle(tensor), self.0)) }
    }

    /// Returns an event that marks the end of the work that is queued so far.
    pub fn record_event(self) -> Result<Event> {
        self.record(false)
    }

    /// Works like [`record_event`](Self::record_event), with an event that also notes its time.
    pub fn record_timed_event(self) -> Result<Event> {
        self.record(true)
    }

    fn record(self, is_timed: bool) -> Result<Event> {
        // SAFETY: the call gives an event of our own.
        unsafe {
            let event = Event(get(|out| tl_event_new(self.0.device.kind, is_timed, out))?);
            done(tl_event_record(event.0, self.0))?;
            Ok(event)
        }
    }
}

/// A point in a stream.
#[derive(Debug)]
pub struct Event(*mut tl_event);

// SAFETY: any thread may use an event, as long as only one does at a time.
unsafe impl Send for Event {}

impl Event {
    /// Returns whether the work before the event is done.
    pub fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        unsafe { get(|out| tl_event_query(self.0, out)) }
    }

    /// Blocks until the work before the event is done. It needs libtorch 2.4.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { done(tl_event_synchronize(self.0)) }
    }

    /// Waits for both timed events, and returns the time from `start` to this one, or zero if `start` came later.
    pub fn duration_since(&self, start: &Self) -> Result<Duration> {
        start.synchronize()?;
        self.synchronize()?;
        // SAFETY: both events are live.
        let milliseconds = unsafe { get(|out| tl_event_elapsed(start.0, self.0, out)) }?;
        Ok(Duration::try_from_secs_f64(milliseconds / 1000.).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: `self` owns the event.
        unsafe { tl_event_free(self.0) }
    }
}
