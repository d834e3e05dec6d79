//! The child's side: finds the device, and keeps it open from one request to the next.

use std::fs;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use super::bench::Bench;
use super::ffi::Adapter;
use super::journal::Journal;
use super::messages::{Note, REQUEST_FILE, Request};
use crate::system::resident::DONE;

/// Loads the driver into this process, and does the work that the parent leaves in a folder, for
/// as long as the parent has any. The process should then exit with success.
pub fn serve(folder: &Path) -> io::Result<()> {
    let served = catch_unwind(AssertUnwindSafe(|| serve_requests(folder)));
    let served = served.unwrap_or_else(|_| Err(io::Error::other("it panicked")));
    if let Err(error) = &served {
        Journal::open(folder)?.add(&Note::Fault(error.to_string()))?;
    }
    served
}

fn receive(folder: &Path) -> io::Result<(Request<'static>, Journal)> {
    let request = postcard::from_bytes(&fs::read(folder.join(REQUEST_FILE))?);
    Ok((request.map_err(io::Error::other)?, Journal::open(folder)?))
}

/// Tells of each further request. If the parent goes, this process does too, even while the driver
/// hangs.
fn listen() -> io::Result<Receiver<()>> {
    let (sender, calls) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        for _ in io::stdin().lines().map_while(Result::ok) {
            let _ = sender.send(());
        }
        // An orderly exit would wait for the driver.
        std::process::abort();
    })?;
    Ok(calls)
}

fn serve_requests(folder: &Path) -> io::Result<()> {
    let (mut request, mut journal) = receive(folder)?;
    let calls = request.stays.then(listen).transpose()?;
    journal.begin("starting", None)?;
    let adapters = match Adapter::all() {
        Ok(adapters) => adapters,
        Err(cause) => return journal.add(&Note::NoDevice(cause)),
    };
    if request.lists {
        for adapter in &adapters {
            journal.add(&Note::Device(Bench::new(adapter).info))?;
        }
        return journal.add(&Note::Done);
    }
    let names = Vec::from_iter(adapters.iter().map(|it| [&*it.name, &*it.driver]));
    let mut bench = match request.choice.among(&names) {
        Ok(position) => Bench::new(&adapters[position]),
        Err(cause) => return journal.add(&Note::NoSuchDevice(cause)),
    };
    loop {
        journal.add(&Note::Device(bench.info.clone()))?;
        bench.serve(&request, &mut journal)?;
        let Some(calls) = &calls else {
            journal.begin("closing the device", request.tasks.len().checked_sub(1))?;
            return journal.add(&Note::Done);
        };
        io::stdout().write_all(DONE)?;
        calls.recv().map_err(io::Error::other)?;
        (request, journal) = receive(folder)?;
        journal.begin("taking a module", None)?;
    }
}
