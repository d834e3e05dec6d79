//! Running another program under a time limit, leaving nothing of it behind.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// How soon an interruption is noticed.
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
}

/// From now on Ctrl-C and termination only end the running program, so that the caller can tidy up.
pub fn catch_interruptions() {
    // Without a handler they end us at once, which outputs are written to survive.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text
        .parse()
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    limit
        .filter(|it| !it.is_zero())
        .ok_or("expected a positive number of seconds")
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Ending> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child = command.spawn()?;
    let ending = wait(&mut child, limit);
    kill_with_descendants(&mut child);
    child.wait()?;
    ending
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<Ending> {
    let start = Instant::now();
    while !INTERRUPTED.load(Ordering::Relaxed) {
        let Some(left) = limit.checked_sub(start.elapsed()) else {
            return Ok(Ending::TimedOut);
        };
        if let Some(status) = child.wait_timeout(left.min(POLL))? {
            return Ok(Ending::Exited(status));
        }
    }
    Ok(Ending::Interrupted)
}

/// Either call fails harmlessly if there is nothing left to kill.
fn kill_with_descendants(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
}
