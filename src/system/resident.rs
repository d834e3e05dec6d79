//! A program that stays running, and does a piece of work each time that it is told to.
//!
//! It is told by a line on its standard input, and answers by printing a mark. Whatever else it
//! prints is its log, so a library within it may print too.

use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};

use super::descendants;
use super::log::KEPT_BYTES;
use super::process::{Ending, Limits, POLL, holds_more_than};

/// What the program prints, in one write, when it has done a piece of work.
pub const DONE: &[u8] = b"\0done\0\n";

pub struct Resident {
    child: Child,
    printed: Receiver<Vec<u8>>,
    /// Both ends of what it has printed during this piece of work.
    log: Vec<u8>,
    is_new: bool,
    /// Dropping it lets the thread that started the program end.
    _release: Sender<()>,
}

impl Resident {
    /// It is to start on its first piece of work without being told, and to end when its standard
    /// input does: that is what stops it if this process is killed.
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (to_caller, started) = mpsc::channel();
        let (to_log, printed) = mpsc::sync_channel(16);
        let (release, released) = mpsc::channel();
        // The child of a thread that has ended would be taken for an orphan, and reaped.
        std::thread::Builder::new().spawn(move || {
            let _ = to_caller.send(command.spawn());
            drop(command);
            forward(output, to_log);
            let _ = released.recv();
        })?;
        let child = started.recv().map_err(io::Error::other)??;
        // It has many pieces of work to do, so its time in all has no limit.
        #[cfg(target_os = "linux")]
        super::process::confine(child.id(), Duration::from_secs(u32::MAX.into()));
        Ok(Self {
            child,
            printed,
            log: Vec::new(),
            is_new: true,
            _release: release,
        })
    }

    /// Has it do one piece of work. Gives an ending only if that was not done, and the program is
    /// then of no more use.
    pub fn work(&mut self, limits: Limits) -> io::Result<Option<Ending>> {
        self.log.clear();
        if let (false, Some(input)) = (std::mem::take(&mut self.is_new), &mut self.child.stdin) {
            // If it has ended, that shows below.
            let _ = input.write_all(b"\n");
        }
        let start = Instant::now();
        loop {
            let is_quiet = match self.printed.recv_timeout(POLL) {
                Ok(bytes) => {
                    let (kept, length) = (KEPT_BYTES as usize, self.log.len());
                    if length > 2 * kept {
                        self.log.drain(kept..length - kept);
                    }
                    self.log.extend(bytes);
                    false
                }
                Err(RecvTimeoutError::Timeout) => true,
                Err(RecvTimeoutError::Disconnected) => {
                    std::thread::sleep(Duration::from_millis(1));
                    true
                }
            };
            let done = self.log.windows(DONE.len()).position(|it| it == DONE);
            let status = if is_quiet {
                self.child.try_wait()?
            } else {
                None
            };
            let is_too_large = |most| holds_more_than(self.child.id(), most);
            return Ok(match (done, status) {
                _ if limits.cancel.is_cancelled() => Some(Ending::Cancelled),
                (Some(end), _) => {
                    self.log.truncate(end);
                    None
                }
                (None, Some(status)) => Some(Ending::Exited(status)),
                _ if start.elapsed() >= limits.time => Some(Ending::TimedOut),
                _ if is_quiet && limits.memory.is_some_and(is_too_large) => {
                    Some(Ending::OutOfMemory)
                }
                _ => continue,
            });
        }
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.log).into_owned()
    }
}

fn forward(mut output: PipeReader, to_log: SyncSender<Vec<u8>>) {
    let mut bytes = [0; 8192];
    loop {
        match output.read(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(count @ 1..) if to_log.send(bytes[..count].to_vec()).is_ok() => {}
            _ => return,
        }
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        if !self.has_ended() {
            descendants::family(self.child.id())
                .into_iter()
                .for_each(descendants::kill);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::system::cancel::Cancel;

    #[test]
    fn one_process_answers_until_it_ends_or_hangs() {
        let start = |then: &str| {
            let mut command = Command::new("sh");
            let answer = r"echo $$; printf '\0done\0\n'; read line";
            command
                .arg("-c")
                .arg(format!("{answer}; {answer}; echo last; {then}"));
            Resident::start(command).unwrap()
        };
        let cancel = Cancel::default();
        let limits = |seconds| Limits::new(Duration::from_secs_f64(seconds), &cancel);
        for (then, seconds) in [("exit 7", 60.0), ("sleep 1000", 0.1)] {
            let mut resident = start(then);
            for _ in 0..2 {
                assert!(resident.work(limits(60.0)).unwrap().is_none());
                assert_eq!(resident.log(), format!("{}\n", resident.child.id()));
            }
            match resident.work(limits(seconds)).unwrap() {
                Some(Ending::Exited(status)) => {
                    assert_eq!((status.code(), &*resident.log()), (Some(7), "last\n"))
                }
                ending => assert!(matches!(ending, Some(Ending::TimedOut)) && seconds < 1.0),
            }
        }
    }
}
