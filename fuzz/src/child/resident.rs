//! A child that stays for further inputs, as forking a fuzzer takes as long as a few passes do.
//!
//! It tells only of success. Whatever else happens may come of an earlier input, so it is for a new
//! child to show.

#![allow(unsafe_code)]

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use spirv_morph::harness::{edge_counters, set_edge_counters};

use super::process;
use crate::measure;

/// It is ended sooner than a new child, so that a hang is not waited for twice.
const SECONDS: u32 = 2;

type Work = fn(&[u8]) -> Option<Vec<u8>>;

/// The limits of any child hold for all its inputs together, so it is replaced now and then.
pub struct Resident {
    work: Work,
    child: Mutex<Option<(libc::pid_t, UnixStream)>>,
}

impl Resident {
    pub const fn new(work: Work) -> Self {
        let child = Mutex::new(None);
        Self { work, child }
    }

    /// The work's output. Its edges then stand in place of this process's.
    pub fn ask(&self, request: &[u8]) -> Option<Vec<u8>> {
        let mut child = self.child.lock().unwrap_or_else(PoisonError::into_inner);
        let (process, mut line) = child.take().or_else(|| self.start().ok())?;
        match exchange(&mut line, request) {
            Ok(output) => {
                *child = Some((process, line));
                Some(output)
            }
            Err(_) => {
                drop(line);
                let _ = process::wait(process);
                None
            }
        }
    }

    fn start(&self) -> io::Result<(libc::pid_t, UnixStream)> {
        let _turn = process::turn();
        let (ours, theirs) = UnixStream::pair()?;
        process::fork(ours, || {
            process::confine(std::fs::File::create("/dev/null")?);
            serve(self.work, theirs)
        })
    }
}

fn send(line: &mut UnixStream, bytes: &[u8]) -> io::Result<()> {
    line.write_all(&bytes.len().to_ne_bytes())?;
    line.write_all(bytes)
}

fn receive(line: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    line.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    line.read_exact(&mut bytes).map(|()| bytes)
}

fn exchange(line: &mut UnixStream, request: &[u8]) -> io::Result<Vec<u8>> {
    send(line, request)?;
    let mut nanoseconds = [0; 8];
    line.read_exact(&mut nanoseconds)?;
    let (counters, output) = (receive(line)?, receive(line)?);
    measure::count_as_compiling(Duration::from_nanos(u64::from_ne_bytes(nanoseconds)));
    set_edge_counters(&counters);
    Ok(output)
}

/// Ends with the first failure, or with the parent.
fn serve(work: Work, mut line: UnixStream) -> io::Result<()> {
    let zeros = vec![0; edge_counters().len()];
    loop {
        let request = receive(&mut line)?;
        set_edge_counters(&zeros);
        let start = Instant::now();
        // SAFETY: it has no preconditions.
        unsafe { libc::alarm(SECONDS) };
        let output = work(&request).ok_or(io::ErrorKind::InvalidData)?;
        // SAFETY: as above.
        unsafe { libc::alarm(0) };
        line.write_all(&(start.elapsed().as_nanos() as u64).to_ne_bytes())?;
        send(&mut line, &edge_counters())?;
        send(&mut line, &output)?;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU8, Ordering};

    use super::*;

    #[test]
    fn a_child_stays_until_it_fails_and_is_then_replaced() {
        static ASKED: AtomicU8 = AtomicU8::new(0);
        let resident = Resident::new(|request| match request {
            b"crash" => std::process::abort(),
            b"refuse" => None,
            _ => Some(vec![ASKED.fetch_add(1, Ordering::Relaxed); 1 << 20]),
        });
        let requests = ["", "", "crash", "", "", "refuse", ""];
        let answers = requests.map(|it| resident.ask(it.as_bytes()).map(|it| it[(1 << 20) - 1]));
        assert_eq!(
            answers,
            [Some(0), Some(1), None, Some(0), Some(1), None, Some(0)]
        );
    }
}
