//! Generates the code that the library includes from `OUT_DIR`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    compile_protos(&out)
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
    Ok(())
}
