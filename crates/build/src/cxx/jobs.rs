//! Runs compilers side by side, within cargo's limit on jobs.

use crate::{Env, Result};
use jobserver::Client;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock, mpsc};

/// Each compiler takes most of a gigabyte of memory.
const MAX_THREADS: usize = 4;

// SAFETY: the call checks that the descriptors are pipes, and nothing else in a build script closes or owns them.
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| unsafe { Client::from_env_ext(true) }.client.ok());

/// Runs `job` for each index below `count`, and starts none after a failure.
///
/// The build script's own job token covers one thread. Each further thread first takes a token from cargo's jobserver.
pub(super) fn in_parallel(env: &Env, count: usize, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    let threads = env.given("NUM_JOBS").and_then(|jobs| jobs.parse().ok()).unwrap_or(1).min(MAX_THREADS).min(count);
    with_tokens(JOBSERVER.clone(), threads, count, job)
}

fn with_tokens(
    client: Option<Client>,
    threads: usize,
    count: usize,
    job: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
    let work = &|| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        if let Err(error) = indices.take_while(|index| *index < count && failure.get().is_none()).try_for_each(&job) {
            let _ = failure.set(error);
        }
    };
    let (sender, tokens) = mpsc::channel();
    let helper = client.and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token))).ok());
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;
    use std::sync::{Barrier, Mutex};

    #[test]
    fn one_more_compiler_runs_for_each_free_token() {
        for tokens in 0..3 {
            let (client, threads) = (Client::new(tokens).unwrap(), Mutex::new(HashSet::new()));
            // Each round of jobs ends only when it has had that many threads at once.
            let round = Barrier::new(tokens + 1);
            let job = |_| {
                threads.lock().unwrap().insert(std::thread::current().id());
                round.wait();
                Ok(())
            };
            with_tokens(Some(client.clone()), 4, 600, job).unwrap();
            assert_eq!((threads.into_inner().unwrap().len(), client.available().unwrap()), (tokens + 1, tokens));
        }
    }
}
