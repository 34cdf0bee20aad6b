use link_tests::{Result, process};
use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// For a command, the largest resident size of any one process. For our own code, the peak of the heap.
    pub megabytes: f64,
}

static MISSED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints a row of the table. The run fails at its end if `ours / peer` is above `limit`.
pub fn row(measure: &str, unit: &str, ours: f64, (peer_name, peer): (&str, f64), limit: f64) {
    println!("| {measure} | {ours:.2} {unit} | {peer:.2} {unit} ({peer_name}) | {:.3} | {limit} |", ours / peer);
    hold(&format!("{measure}, against {peer_name}"), ours / peer, limit);
}

/// Records a miss if `ratio` is above `limit` or is NaN.
pub fn hold(measure: &str, ratio: f64, limit: f64) {
    if ratio > limit || ratio.is_nan() {
        MISSED.lock().expect("no thread panicked").push(format!("{measure}: {ratio:.3} is above the limit of {limit}"));
    }
}

/// Each ratio that was above its limit.
pub fn missed() -> Vec<String> {
    MISSED.lock().expect("no thread panicked").clone()
}

/// Returns the fastest of several runs. Slower runs were disturbed, or read from a cold disk.
pub fn best_of(runs: usize, mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let costs = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    Ok(costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or("nothing ran")?)
}

/// Runs a command under GNU time.
pub fn command(command: &Command) -> Result<Cost> {
    let log = tempfile::NamedTempFile::new()?;
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%U %S %M", "-o"]).arg(log.path()).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => timed.env(name, value),
            None => timed.env_remove(name),
        };
    }
    let start = Instant::now();
    process::stdout(timed.current_dir(command.get_current_dir().unwrap_or("/".as_ref())))?;
    let seconds = start.elapsed().as_secs_f64();
    let numbers = std::fs::read_to_string(log.path())?
        .split_whitespace()
        .map(str::parse)
        .collect::<std::result::Result<Vec<f64>, _>>()?;
    Ok(Cost { seconds, cpu_seconds: numbers[0] + numbers[1], megabytes: numbers[2] * 1024. / 1e6 })
}

/// Runs code on this thread.
pub fn code<T>(run: impl FnOnce() -> tensorlink_build::Result<T>) -> Result<Cost> {
    let cpu = || -> Result<f64> {
        let schedule = std::fs::read_to_string("/proc/thread-self/schedstat")?;
        Ok(schedule.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
    };
    let (start, cpu_before, heap_before) = (Instant::now(), cpu()?, HEAP.load(Relaxed));
    PEAK.store(heap_before, Relaxed);
    run()?;
    let megabytes = (PEAK.load(Relaxed) - heap_before) as f64 / 1e6;
    Ok(Cost { seconds: start.elapsed().as_secs_f64(), cpu_seconds: cpu()? - cpu_before, megabytes })
}

static HEAP: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HEAP.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller upholds the contract of `GlobalAlloc::alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller upholds the contract of `GlobalAlloc::dealloc`, and `System` allocated the block.
        unsafe { System.dealloc(pointer, layout) }
    }
}
