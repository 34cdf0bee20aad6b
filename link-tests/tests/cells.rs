//! Each cell of the matrix as a named test.

use libtest_mimic::{Arguments, Completion, Trial};
use link_tests::cell::Verdict;
use link_tests::runner::Runner;
use link_tests::siblings::Siblings;
use std::sync::Arc;

fn main() -> std::process::ExitCode {
    let runner = Arc::new(Runner::new(None, None).expect("rustc runs"));
    let trial = |cell: link_tests::cell::Cell| {
        let runner = Arc::clone(&runner);
        Trial::ignorable_test(cell.name(), move || {
            match runner.run(&cell, &Siblings::among(&[])?) {
                Verdict::Passed | Verdict::Lost(_) => Ok(Completion::Completed),
                // Only the control that calls ATen can be lucky. The other is the proof at each opt-level and linker.
                Verdict::Survived(why) if cell.control == Some(link_tests::axes::Control::Plain) => {
                    Ok(Completion::ignored_with(format!("survived by accident: {why}")))
                }
                Verdict::Skipped(why) => Ok(Completion::ignored_with(why)),
                Verdict::Failed(why) | Verdict::Survived(why) => {
                    Err(format!("{why}\nrepeat: {}", runner.repeat(&cell)).into())
                }
            }
        })
    };
    libtest_mimic::run(&Arguments::from_args(), link_tests::matrix::cells().into_iter().map(trial).collect())
        .exit_code()
}
