//! Measures the project's targets, each beside a peer in the same run, and fails if a ratio is above its limit.
//!
//! Run it with `cargo bench --bench targets --profile dev [-- NAME...]`: build scripts are not optimised, so their code
//! must be measured unoptimised too. `-- --list` prints the names.

mod archives;
mod bundles;
mod calls;
mod checkpoints;
mod cli;
mod latency;
mod lists;
mod loading;
mod measure;
mod serving;
mod shared;

use std::process::ExitCode;

type Part = fn() -> link_tests::Result<()>;

/// The parts that need an idle machine come first. From `calls` on, they count instructions or processor time.
const PARTS: [(&str, Part); 15] = [
    ("locate", shared::locate),
    ("start", shared::start),
    ("static", archives::all),
    ("lists", lists::all),
    ("checkpoints", checkpoints::all),
    ("cli", cli::all),
    ("load", loading::all),
    ("serving", serving::all),
    ("bundles", bundles::all),
    ("calls", calls::all),
    ("package", calls::package),
    ("stable", calls::stable),
    ("tensorflow", shared::tensorflow),
    ("build", shared::build),
    ("tch", shared::build_tch),
];

fn main() -> link_tests::Result<ExitCode> {
    if std::env::args().any(|arg| arg == "--list") {
        PARTS.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(ExitCode::SUCCESS);
    }
    let wanted: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|word| PARTS.iter().all(|(name, _)| name != word)) {
        return Err(format!("there is no benchmark {unknown}").into());
    }
    println!("| Measure | This | Peer | Ratio | Limit |\n|---|---|---|---|---|");
    PARTS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
        .try_for_each(|(_, part)| part())?;
    let missed = measure::missed();
    missed.iter().for_each(|line| eprintln!("FAILED: {line}"));
    Ok(ExitCode::from(u8::from(!missed.is_empty())))
}
