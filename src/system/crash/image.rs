//! The symbols and the unwinding tables of a program or a library.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use gimli::{
    BaseAddresses, EhFrame, EhFrameHdr, LittleEndian, UnwindContext, UnwindSection, UnwindTableRow,
};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};

use crate::system::jobs::locked;

/// Its addresses are those of the file, before it is placed in memory.
pub struct Image {
    /// The offsets of each segment in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    /// In order of their addresses, then of their symbols.
    functions: Vec<(u64, Box<str>, u64)>,
    frames: Section,
    index: Section,
}

#[derive(Default)]
struct Section {
    address: u64,
    bytes: Vec<u8>,
}

impl Image {
    /// Each build of a file is read once, as a reduction meets one crash hundreds of times.
    pub fn of(path: &Path) -> Option<Arc<Self>> {
        type Entry = (SystemTime, Option<Arc<Image>>);
        static READ: Mutex<BTreeMap<PathBuf, Entry>> = Mutex::new(BTreeMap::new());
        let metadata = path
            .metadata()
            .ok()
            .filter(|it| path.is_absolute() && it.is_file())?;
        let (modified, mut read) = (metadata.modified().ok()?, locked(&READ));
        if read.get(path).is_none_or(|it| it.0 != modified) {
            read.insert(path.to_owned(), (modified, Self::read(path).map(Arc::new)));
        }
        read[path].1.clone()
    }

    fn read(path: &Path) -> Option<Self> {
        let cache = ReadCache::new(File::open(path).ok()?);
        let file = ElfFile64::<object::LittleEndian, _>::parse(&cache).ok()?;
        let section = |name| {
            let section = file.section_by_name(name)?;
            let (address, bytes) = (section.address(), section.data().ok()?.to_vec());
            Some(Section { address, bytes })
        };
        // Names are looked up here, as the cache would read the file anew for each.
        let tables = [
            (file.symbols(), ".strtab"),
            (file.dynamic_symbols(), ".dynstr"),
        ];
        let mut functions = Vec::new();
        for (symbols, strings) in tables {
            let strings = section(strings).unwrap_or_default().bytes;
            functions.extend(
                symbols
                    .filter(|it| it.kind() == SymbolKind::Text)
                    .filter_map(|it| {
                        let start = it.elf_symbol().st_name.get(object::LittleEndian) as usize;
                        let name = strings.get(start..)?.split(|&it| it == 0).next()?;
                        let name = str::from_utf8(name).ok().filter(|_| it.size() > 0)?;
                        Some((it.address(), name.into(), it.size()))
                    }),
            );
        }
        functions.sort();
        let segments = file.segments().map(|it| {
            let (offset, size) = it.file_range();
            (offset..offset.saturating_add(size), it.address())
        });
        Some(Self {
            segments: segments.collect(),
            functions,
            frames: section(".eh_frame").unwrap_or_default(),
            index: section(".eh_frame_hdr").unwrap_or_default(),
        })
    }

    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (offsets, address) = self.segments.iter().find(|it| it.0.contains(&offset))?;
        address.checked_add(offset - offsets.start)
    }

    pub fn symbol_at(&self, address: u64) -> Option<&str> {
        let after = self.functions.partition_point(|it| it.0 <= address);
        let (start, symbol, size) = self.functions[..after].last()?;
        (address - start < *size).then_some(symbol)
    }

    pub fn unwinding_at(&self, address: u64) -> Option<UnwindTableRow<usize>> {
        let bases = BaseAddresses::default()
            .set_eh_frame(self.frames.address)
            .set_eh_frame_hdr(self.index.address);
        let frames = EhFrame::new(&self.frames.bytes, LittleEndian);
        let index = EhFrameHdr::new(&self.index.bytes, LittleEndian);
        let (index, mut context) = (index.parse(&bases, 8).ok()?, UnwindContext::new());
        let table = index.table()?;
        let row = table.unwind_info_for_address(
            &frames,
            &bases,
            &mut context,
            address,
            EhFrame::cie_from_offset,
        );
        row.ok().cloned()
    }
}
