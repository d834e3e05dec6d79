//! What a program printed, of which only so much is read.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

/// Of a longer log, so much is kept from each end.
pub(super) const KEPT_BYTES: u64 = 32 << 10;

/// What a program printed to one stream. It is a file, as a descendant could keep a pipe open.
pub struct Log(pub(super) File);

impl Log {
    /// All of it, or of a long one both ends, and a few lines that `is_notable` picks from all.
    pub fn text(mut self, is_notable: Option<fn(&str) -> bool>) -> io::Result<String> {
        const MOST_NOTABLE: usize = 8;
        let (length, mut bytes) = (self.0.metadata()?.len(), Vec::new());
        self.0.rewind()?;
        (&self.0).take(KEPT_BYTES).read_to_end(&mut bytes)?;
        if length > 2 * KEPT_BYTES {
            bytes.extend(b"\n[...]\n");
            if let Some(is_notable) = is_notable {
                self.0.rewind()?;
                let lines = BufReader::new((&self.0).take(length)).split(b'\n');
                let notable = lines.map_while(Result::ok).filter(|line| {
                    line.len() as u64 <= KEPT_BYTES && is_notable(&String::from_utf8_lossy(line))
                });
                for line in notable.take(MOST_NOTABLE) {
                    bytes.extend(line.iter().chain(b"\n"));
                }
            }
            self.0.seek(SeekFrom::Start(length - KEPT_BYTES))?;
        }
        self.0.take(KEPT_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
