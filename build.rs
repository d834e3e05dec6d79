//! Generates the code that the library includes from `OUT_DIR`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // Lets the benchmark time the validator without a hook in the library.
        println!("cargo::rustc-link-arg-benches=-Wl,--wrap=spvValidateWithOptions");
    }
    compile_protos(&out)?;
    embed_corpus(&out)
}

/// Writes a table of the corpus modules by name, each with its facts if it has any.
fn embed_corpus(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=corpus");
    let mut names = Vec::new();
    for entry in fs::read_dir("corpus")? {
        let file = entry?.file_name();
        names.extend(
            file.to_str()
                .and_then(|it| it.strip_suffix(".spv"))
                .map(str::to_owned),
        );
    }
    names.sort();
    let include = |file: &str| {
        format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/{file}"))"#)
    };
    let rows = names.iter().map(|name| {
        let facts = format!("{name}.facts");
        let facts = match Path::new("corpus").join(&facts).exists() {
            true => format!("Some({})", include(&facts)),
            false => "None".to_owned(),
        };
        format!(
            "({name:?}, {}, {facts}),\n",
            include(&format!("{name}.spv"))
        )
    });
    Ok(fs::write(
        out.join("corpus.rs"),
        format!("&[{}]", rows.collect::<String>()),
    )?)
}

/// Writes the wire messages as Rust, and their descriptors for reflection.
fn compile_protos(out: &Path) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut descriptors = protox::compile(["spirv_morph.proto", "facts.proto"], ["proto"])?;

    let requests = descriptors.file.iter().map(|file| {
        let module = prost_build::Module::from_protobuf_package_name(file.package());
        (module, file.clone())
    });
    let modules = prost_build::Config::new().generate(requests.collect())?;
    let code = modules.into_values().next().ok_or("no package in proto/")?;
    // prost derives Eq and Hash only for messages that hold no list of messages.
    let code = code.replace("PartialEq, ::prost::", "PartialEq, Eq, Hash, ::prost::");
    fs::write(out.join("wire.rs"), code)?;

    for file in &mut descriptors.file {
        file.source_code_info = None;
    }
    fs::write(out.join("wire.descriptors"), descriptors.encode_to_vec())?;
    (descriptors.file).retain(|it| ["common.proto", "facts.proto"].contains(&it.name()));
    fs::write(out.join("facts.descriptors"), descriptors.encode_to_vec())?;
    Ok(())
}
