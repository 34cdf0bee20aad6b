//! Hands out a model's runners in the order of arrival. In libtorch's own queue, a call that fails may never wake the next.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Names the set of buffers that a runner is bound to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// Those of the model, which no call changes.
    Common,
    /// Those of one instance. At most one runner has them, so that the instance's calls do not overtake each other.
    Own(u64),
    /// None that may still be used.
    Stale,
}

pub struct Pool {
    /// How many calls one runner takes at once.
    capacity: usize,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// Each runner's binding, and its number of running calls.
    runners: Vec<(Binding, usize)>,
    is_exclusive: bool,
    arrived: u64,
    served: u64,
}

/// The right to use one runner, or all, until it is dropped.
pub struct Turn<'a> {
    pool: &'a Pool,
    runner: Option<usize>,
}

impl Pool {
    pub fn new(runners: usize, capacity: usize) -> Self {
        let state = State { runners: vec![(Binding::Common, 0); runners], is_exclusive: false, arrived: 0, served: 0 };
        Self { capacity, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Waits for a runner, and returns its index. If it has another binding, it is idle, and `bind` is called for it first.
    pub fn enter<E>(&self, binding: Binding, bind: &dyn Fn(usize) -> Result<(), E>) -> Result<(usize, Turn<'_>), E> {
        let (index, mut state) = self.wait(&|state| state.choose(binding, self.capacity));
        let (bound, calls) = &mut state.runners[index];
        if *bound != binding {
            *bound = Binding::Stale;
            bind(index)?;
            *bound = binding;
        }
        *calls += 1;
        Ok((index, Turn { pool: self, runner: Some(index) }))
    }

    /// Waits until no call runs. Each runner is bound again before its next call.
    pub fn enter_alone(&self) -> Turn<'_> {
        let (_, mut state) = self.wait(&|state| state.runners.iter().all(|(_, calls)| *calls == 0).then_some(0));
        state.is_exclusive = true;
        state.runners.fill((Binding::Stale, 0));
        Turn { pool: self, runner: None }
    }

    fn wait(&self, choose: &dyn Fn(&State) -> Option<usize>) -> (usize, MutexGuard<'_, State>) {
        let mut state = self.lock();
        let ticket = state.arrived;
        state.arrived += 1;
        loop {
            if ticket == state.served
                && !state.is_exclusive
                && let Some(index) = choose(&state)
            {
                state.served += 1;
                self.wake(&state);
                return (index, state);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn wake(&self, state: &State) {
        if state.arrived != state.served {
            self.changed.notify_all();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn choose(&self, binding: Binding, capacity: usize) -> Option<usize> {
        let find =
            |test: &dyn Fn(Binding, usize) -> bool| self.runners.iter().position(|(bound, calls)| test(*bound, *calls));
        let bound_to_it = find(&|bound, calls| bound == binding && calls < capacity);
        if binding != Binding::Common && find(&|bound, _| bound == binding).is_some() {
            return bound_to_it;
        }
        bound_to_it.or_else(|| find(&|_, calls| calls == 0))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.lock();
        match self.runner {
            Some(index) => state.runners[index].1 -= 1,
            None => state.is_exclusive = false,
        }
        self.pool.wake(&state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    #[test]
    fn a_runner_has_its_callers_binding_and_an_instance_runs_one_call_at_a_time() {
        let pool = Pool::new(2, 1);
        let bound = [const { AtomicUsize::new(usize::MAX) }; 2];
        let running = [const { AtomicUsize::new(0) }; 3];
        let call = |instance: usize| {
            let bind = |runner: usize| {
                bound[runner].store(instance, SeqCst);
                Ok::<_, ()>(())
            };
            let (runner, _turn) = pool.enter(Binding::Own(instance as u64), &bind).unwrap();
            assert_eq!(running[instance].fetch_add(1, SeqCst), 0);
            std::thread::yield_now();
            assert_eq!(bound[runner].load(SeqCst), instance);
            running[instance].fetch_sub(1, SeqCst);
        };
        let alone = || {
            let _turn = pool.enter_alone();
            assert!(running.iter().all(|calls| calls.load(SeqCst) == 0));
        };
        std::thread::scope(|scope| {
            for thread in 0..6 {
                scope.spawn(move || (0..200).for_each(|_| call(thread % 3)));
            }
            (0..50).for_each(|_| alone());
        });
    }

    #[test]
    fn two_instances_run_side_by_side_and_a_failed_binding_holds_no_runner() {
        let pool = Pool::new(2, 1);
        assert!(pool.enter(Binding::Own(1), &|_| Err(())).is_err());
        let turns = [1, 2].map(|id| pool.enter(Binding::Own(id), &|_| Ok::<_, ()>(())).unwrap());
        assert_ne!(turns[0].0, turns[1].0);
    }
}
