//! Compares the time of a request in two programs.
//!
//! On a shared host the speed of memory changes by tens of percent within seconds. So both programs stay running and take
//! turns with single requests, and each change affects them equally.

use link_tests::{Result, process};
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// Returns the seconds of a request in each program, as the mean of the medians of its starts. A program makes one request
/// when it starts and another for each line of input, and prints the seconds of each.
///
/// A process is a little quicker or slower with the pages that it was given, and the one that starts first can be slower.
/// So the programs are started an even number of times, and each comes first equally often.
pub fn compare([mut ours, mut peer]: [Command; 2], starts: usize, requests_for_each: usize) -> Result<[f64; 2]> {
    let mut sums = [0., 0.];
    for _ in 0..starts / 2 {
        let [own_first, peer_second] = medians(&mut ours, &mut peer, requests_for_each)?;
        let [peer_first, own_second] = medians(&mut peer, &mut ours, requests_for_each)?;
        sums[0] += own_first + own_second;
        sums[1] += peer_first + peer_second;
    }
    Ok(sums.map(|sum| sum / starts as f64))
}

/// Starts both programs, and returns the median seconds of a request in each.
fn medians(first: &mut Command, second: &mut Command, requests: usize) -> Result<[f64; 2]> {
    let mut servers = [Server::start(first)?, Server::start(second)?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..requests {
        for (server, times) in servers.iter_mut().zip(&mut times) {
            times.push(server.request()?);
        }
    }
    for (server, program) in servers.into_iter().zip([first, second]) {
        server.stop(program)?;
    }
    Ok(times.map(median))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

struct Server {
    child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Server {
    /// Returns when the program has loaded its model and made the first request, which is not counted.
    fn start(program: &mut Command) -> Result<Self> {
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("the program has no output")?).lines();
        let mut server = Self { child, output };
        server.read_seconds()?;
        Ok(server)
    }

    fn request(&mut self) -> Result<f64> {
        self.child.stdin.as_mut().ok_or("the program has no input")?.write_all(b"\n")?;
        self.read_seconds()
    }

    fn read_seconds(&mut self) -> Result<f64> {
        let line = self.output.next().ok_or("the program ended before it answered")??;
        Ok(line.parse()?)
    }

    /// Waiting closes the program's input, which ends it.
    fn stop(mut self, program: &Command) -> Result<()> {
        let status = self.child.wait()?;
        if status.success() { Ok(()) } else { Err(process::failed(program, status, b"").into()) }
    }
}
