//! Embeds what a fuzz binary cannot look up away from the checkout: the signatures of the kept
//! findings, and the compilers' versions. It also has the linker drop the tracing of comparisons.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    println!("cargo::rerun-if-changed=findings");
    // The translators' GLSL is judged through glslang.
    let consumers: [&[&str]; 4] = [
        &["naga", "glslang"],
        &["spirt"],
        &["spirv-cross", "glslang"],
        &["spirv-opt"],
    ];
    for names in consumers {
        let own = names
            .iter()
            .map(|it| signatures(&Path::new("findings").join(it)));
        let all = own.collect::<io::Result<String>>()?;
        fs::write(out.join(names[0]).with_extension("known"), all)?;
    }
    println!("cargo::rerun-if-changed=../Cargo.lock");
    let lock = fs::read_to_string("../Cargo.lock")?;
    for package in ["glslang-sys", "naga", "spirt", "spirv-cross-sys"] {
        let version = locked_version(&lock, package);
        let version = version
            .ok_or_else(|| io::Error::other(format!("Cargo.lock does not list {package}")))?;
        let name = package.to_uppercase().replace('-', "_");
        println!("cargo::rustc-env={name}_VERSION={version}");
    }
    ignore_comparisons();
    Ok(())
}

/// A plain `cargo fuzz run` traces comparisons, which takes a third of the time and tells nothing of
/// a plan's bytes. So the linker sends them to a function in `lib.rs`.
fn ignore_comparisons() {
    let is = |name, value: &str| env::var(name).is_ok_and(|it| it == value);
    if is("CARGO_CFG_FUZZING", "")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ARCH", "x86_64")
    {
        let widths =
            ["cmp", "const_cmp"].map(|it| [1, 2, 4, 8].map(|bytes| format!("{it}{bytes}")));
        for hook in widths
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(["switch"])
        {
            let symbols = format!("__sanitizer_cov_trace_{hook}=__sanitizer_ignore_comparison");
            for target in ["naga", "spirt", "spirv_cross", "spirv_opt"] {
                println!("cargo::rustc-link-arg-bin={target}=-Wl,--defsym={symbols}");
            }
        }
    }
}

fn signatures(findings: &Path) -> io::Result<String> {
    let mut signatures = Vec::new();
    for finding in findings.read_dir()? {
        let file = finding?.path().join("signature.txt");
        if file.is_file() {
            signatures.push(fs::read_to_string(file)?);
        }
    }
    signatures.sort();
    Ok(signatures.join("\n") + "\n")
}

fn locked_version<'a>(lock: &'a str, package: &str) -> Option<&'a str> {
    let name = format!("name = \"{package}\"");
    let version = lock.lines().skip_while(|line| *line != name).nth(1)?;
    version.strip_prefix("version = \"")?.strip_suffix('"')
}
