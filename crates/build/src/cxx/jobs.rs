//! Runs compilers side by side, within cargo's limit on jobs.

use crate::{Env, Result};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock, mpsc};

/// Each compiler takes most of a gigabyte of memory.
const MAX_THREADS: usize = 4;

// SAFETY: the call checks that the descriptors are pipes, and nothing else in a build script closes or owns them.
static JOBSERVER: LazyLock<Option<jobserver::Client>> =
    LazyLock::new(|| unsafe { jobserver::Client::from_env_ext(true) }.client.ok());

/// Runs `job` for each index below `count`, and starts none after a failure.
///
/// The build script's own job token covers one thread. Each further thread first takes a token from cargo's jobserver.
pub(super) fn in_parallel(env: &Env, count: usize, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    let threads = env.given("NUM_JOBS").and_then(|jobs| jobs.parse().ok()).unwrap_or(1).min(MAX_THREADS).min(count);
    let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
    let work = &|| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        if let Err(error) = indices.take_while(|index| *index < count && failure.get().is_none()).try_for_each(&job) {
            let _ = failure.set(error);
        }
    };
    let (sender, tokens) = mpsc::channel();
    let helper =
        JOBSERVER.clone().and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token))).ok());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for token in tokens.into_iter().flatten() {
                scope.spawn(move || {
                    work();
                    drop(token);
                });
            }
        });
        for _ in 1..threads {
            match &helper {
                Some(helper) => helper.request_token(),
                None => drop(scope.spawn(work)),
            }
        }
        work();
        // Dropping the helper cancels the open requests and closes the channel.
        drop(helper);
    });
    failure.into_inner().map_or(Ok(()), Err)
}
