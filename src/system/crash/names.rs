//! From a symbol to a name that outlasts a change of compiler, flags or parameters.

use std::path::Path;

/// A fault within these is their caller's doing.
const RUNTIME_FILES: &[&str] = &[
    "ld",
    "libc",
    "libc++",
    "libc++abi",
    "libgcc_s",
    "libm",
    "libpthread",
    "libstdc++",
    "libunwind",
];

/// The same code, where it is linked into the program.
const RUNTIME_PREFIXES: &[&str] = &["_", "alloc::", "core::", "operator ", "pthread_", "std::"];
const RUNTIME_FUNCTIONS: &[&str] = &[
    "abort", "calloc", "cfree", "free", "gsignal", "malloc", "memcmp", "memcpy", "memmove",
    "memset", "raise", "realloc", "strcmp", "strlen",
];

pub fn is_runtime_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split(['.', '-']).next().unwrap_or_default();
    name.contains(".so") && RUNTIME_FILES.contains(&stem)
}

/// Without parameters and template arguments. A closure goes by the function that holds it, even
/// where it was inlined into a wrapper of the standard library. None for the runtime's own.
pub fn plain_name(symbol: &str) -> Option<String> {
    let name = match rustc_demangle::try_demangle(symbol) {
        Ok(name) => of_rust(&format!("{name:#}")),
        // After a dot comes what the compiler made of it: `.cold`, `.part.0`.
        Err(_) => of_c(symbol.split('.').next().unwrap_or(symbol)),
    };
    let is_runtime = RUNTIME_PREFIXES.iter().any(|it| name.starts_with(it))
        || RUNTIME_FUNCTIONS.contains(&&*name);
    (!is_runtime && !name.is_empty()).then_some(name)
}

fn of_rust(name: &str) -> String {
    // `<Type as Trait>::method` goes by its type.
    let name = match name.strip_prefix('<') {
        Some(rest) => {
            let end = rest.find([' ', '<', '>']).unwrap_or(0);
            let method = without_brackets(name);
            format!("{}{method}", &rest[..end])
        }
        None => without_brackets(name),
    };
    Vec::from_iter(name.split("::").filter(|it| !it.is_empty())).join("::")
}

fn of_c(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    let parsed = cpp_demangle::Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"));
    let Some(name) = parsed.and_then(|it| it.demangle_with_options(&options).ok()) else {
        // One that cannot be read is no name of the runtime's.
        return symbol.strip_prefix("_Z").unwrap_or(symbol).to_owned();
    };
    let name = name.replace("(anonymous namespace)::", "");
    // GCC's and Clang's names for a closure.
    let closure = ["::{lambda", "::$_"]
        .iter()
        .filter_map(|it| name.find(it))
        .min();
    let holder = closure.map_or(&*name, |end| last_name_in(&name[..end]));
    let (scope, operator) = match holder.split_once("::operator") {
        Some((scope, _)) => (scope, "::operator"),
        None => (holder, ""),
    };
    let plain = without_brackets(scope);
    plain.trim_end_matches(" const").to_owned() + operator
}

/// The qualified name with which a text ends, without the list that it is an item of.
fn last_name_in(text: &str) -> &str {
    let (text, mut depth) = (text.trim_end_matches(" const"), 0_usize);
    let is_before = |(_, letter): &(usize, char)| {
        match letter {
            ')' | '>' => depth += 1,
            '(' | '<' | ' ' if depth == 0 => return true,
            '(' | '<' => depth -= 1,
            _ => {}
        }
        false
    };
    let before = text.char_indices().rev().find(is_before);
    &text[before.map_or(0, |it| it.0 + 1)..]
}

fn without_brackets(text: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |letter: &char| {
        match letter {
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => return depth == 0,
        }
        false
    };
    text.chars().filter(is_outside).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_has_one_name_however_it_was_built() {
        let names = [
            ("nir_opt_if.part.0", Some("nir_opt_if")),
            ("_ZNK3opt5Table3GetEPi", Some("opt::Table::Get")),
            ("_ZNK3opt5Table3GetEPi.cold", Some("opt::Table::Get")),
            ("_ZN3opt12_GLOBAL__N_14FoldIiEEvT_", Some("opt::Fold")),
            ("_ZNK3opt5TableixEi", Some("opt::Table::operator")),
            // A closure by GCC and by Clang, and inlined into a `std::function`.
            ("_ZZN3opt4RuleEvENKUliE_clEi", Some("opt::Rule")),
            ("_ZZN3opt4RuleEvENK3$_0clEi", Some("opt::Rule")),
            (
                "_ZNSt17_Function_handlerIFiiEZN3opt4RuleEvEUliE_E9_M_invokeERKSt9_Any_dataOi",
                Some("opt::Rule"),
            ),
            (
                "_ZN2cc5lower28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
                Some("cc::lower"),
            ),
            (
                "_ZN37_$LT$cc..Pass$u20$as$u20$cc..Walk$GT$3run17h0123456789abcdefE",
                Some("cc::Pass::run"),
            ),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", None),
            ("__memmove_avx_unaligned", None),
        ];
        for (symbol, name) in names {
            assert_eq!(plain_name(symbol).as_deref(), name, "{symbol}");
        }
        assert!(is_runtime_file(Path::new("/lib/libstdc++.so.6.0.30")));
        assert!(!is_runtime_file(Path::new("/lib/libcompiler.so")));
    }
}
