//! Measures the project's targets, each beside a peer in the same run.
//!
//! Run it with `cargo bench --bench targets --profile dev [-- build|calls|cli|load|locate|start|static|tensorflow]`:
//! build scripts are not optimised, so the code that they run must not be here either.

mod archives;
mod calls;
mod cli;
mod loading;
mod measure;
mod shared;

type Part = fn() -> link_tests::Result<()>;

const PARTS: [(&str, Part); 8] = [
    ("locate", shared::locate),
    ("start", shared::start),
    ("static", archives::all),
    ("calls", calls::all),
    ("cli", cli::all),
    ("load", loading::all),
    ("tensorflow", shared::tensorflow),
    ("build", shared::build),
];

fn main() -> link_tests::Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    println!("| Measure | This | Peer | Ratio |\n|---|---|---|---|");
    PARTS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .try_for_each(|(_, part)| part())
}
