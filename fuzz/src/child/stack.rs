//! Carries a crashed child's stack to its parent, as addresses that both share.
//!
//! The names come from the symbol table. Those in debug information change with the compiler's
//! flags: under `-gline-tables-only`, which OSS-Fuzz sets, they lack their class.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ops::Range;
use std::sync::LazyLock;
use std::{env, fs, ptr};

use object::{Object, ObjectSymbol, SymbolKind};
use spirv_tools_sys::opt;

const FRAME: &str = "called from 0x";
/// Enough to reach the pass from the top of a stack that has overflowed.
const MOST_FRAMES: usize = 1 << 19;

/// This thread's calls, innermost first, one to a line.
pub fn capture() -> String {
    let mut frames = vec![ptr::null_mut(); MOST_FRAMES];
    // SAFETY: it writes at most that many addresses.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), MOST_FRAMES as c_int) };
    let frames = frames.iter().take(count as usize);
    String::from_iter(frames.map(|it| format!("{FRAME}{:x}\n", it.addr())))
}

/// Whether [`capture`] wrote this line.
pub fn is_frame(line: &str) -> bool {
    line.starts_with(FRAME)
}

/// The mangled names of the calls that [`capture`] wrote into `said`, where this binary has them.
pub fn symbols_in(said: &str) -> impl Iterator<Item = &'static str> {
    static FUNCTIONS: LazyLock<Vec<Function>> =
        LazyLock::new(|| own_functions().unwrap_or_default());
    said.lines().filter_map(|line| {
        let returns_to = usize::from_str_radix(line.strip_prefix(FRAME)?, 16).ok()?;
        // A call that never returns can be its function's last instruction.
        let call = returns_to.checked_sub(1)?;
        let after = FUNCTIONS.partition_point(|it| it.code.start <= call);
        let function = FUNCTIONS[..after].last()?;
        function.code.contains(&call).then_some(&*function.symbol)
    })
}

struct Function {
    code: Range<usize>,
    symbol: Box<str>,
}

/// In order of their addresses in memory.
fn own_functions() -> Option<Vec<Function>> {
    let bytes = fs::read(env::current_exe().ok()?).ok()?;
    let binary = object::File::parse(&*bytes).ok()?;
    let in_file = binary.symbol_by_name("optimizer_run")?.address() as usize;
    let shift = (opt::optimizer_run as *const ())
        .addr()
        .wrapping_sub(in_file);
    let symbols = binary.symbols().filter(|it| it.kind() == SymbolKind::Text);
    let mut functions = Vec::from_iter(symbols.filter_map(|symbol| {
        let start = (symbol.address() as usize).wrapping_add(shift);
        Some(Function {
            code: start..start + symbol.size() as usize,
            symbol: symbol.name().ok()?.into(),
        })
    }));
    functions.sort_by_key(|it| (it.code.start, it.code.end));
    Some(functions)
}
