//! These tests use STAND-INS, and need no PyTorch. The tests in `tests/files` of `tensorlink-sys` read real files.

mod checkpoints;
mod exercise;
mod packages;
mod stand_in;
mod targets;

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
