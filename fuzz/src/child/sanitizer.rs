//! The child under a sanitizer, which may keep the fatal signals for itself and exit in their place.

#![allow(unsafe_code)]

type Callback = extern "C" fn();

// The function exists only under a sanitizer, and stable Rust has no weak symbols.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".pushsection .data.rel.ro.spirv_morph_death_callback, \"aw\"",
    ".weak __sanitizer_set_death_callback",
    ".globl SPIRV_MORPH_SET_DEATH_CALLBACK",
    ".balign 8",
    "SPIRV_MORPH_SET_DEATH_CALLBACK: .dc.a __sanitizer_set_death_callback",
    ".popsection",
);

/// Has a sanitizer call this after its report, on the stack that it reported. It takes the place of
/// libFuzzer's callback, which would save an artifact for the child.
pub fn on_death(callback: Callback) {
    #[cfg(target_os = "linux")]
    let set = {
        // SAFETY: the word above is null, or the address of a function of this type.
        unsafe extern "C" {
            safe static SPIRV_MORPH_SET_DEATH_CALLBACK: Option<extern "C" fn(Callback)>;
        }
        SPIRV_MORPH_SET_DEATH_CALLBACK
    };
    #[cfg(not(target_os = "linux"))]
    let set: Option<extern "C" fn(Callback)> = None;
    if let Some(set) = set {
        set(callback);
    }
}

/// A sanitizer's report, within what a process printed.
pub struct Report<'a> {
    /// What was printed before it.
    pub before: &'a str,
    /// As in `heap-use-after-free` or `SEGV`.
    pub kind: &'a str,
    pub text: &'a str,
}

impl<'a> Report<'a> {
    pub fn find(said: &'a str) -> Option<Self> {
        let (start, opening) = said.match_indices("==ERROR: ").find_map(|(at, error)| {
            let (tool, rest) = said[at + error.len()..].split_once([':', ' '])?;
            (tool.ends_with("Sanitizer") || tool == "libFuzzer").then_some((at, rest))
        })?;
        let line_start = said[..start].rfind('\n').map_or(0, |it| it + 1);
        let (before, text) = said.split_at(line_start);
        // A rule of equals signs opens it.
        let before = before.trim_end_matches(['=', '\n']);
        // The summary has one word where the opening has a phrase, but it can be switched off.
        let summary = text
            .lines()
            .find_map(|it| Some(it.strip_prefix("SUMMARY: ")?.split_once(": ")?.1));
        let kind = summary.unwrap_or(opening).split_whitespace().next()?;
        let kind = kind.trim_end_matches(':');
        Some(Self { before, kind, text })
    }

    /// The signal that would have killed the process without the sanitizer.
    pub fn signal(&self) -> Option<std::ffi::c_int> {
        Some(match self.kind {
            "SEGV" | "stack-overflow" => libc::SIGSEGV,
            "BUS" => libc::SIGBUS,
            "ILL" => libc::SIGILL,
            "FPE" => libc::SIGFPE,
            "ABRT" => libc::SIGABRT,
            "TRAP" => libc::SIGTRAP,
            _ => return None,
        })
    }

    pub fn is_out_of_memory(&self) -> bool {
        // The last is the start of "failed to allocate".
        matches!(
            self.kind,
            "out-of-memory" | "allocation-size-too-big" | "failed"
        )
    }
}
