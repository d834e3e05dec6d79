//! A Vulkan driver as the consumer, judged against the interpreter.

use std::process::Command;

use spirv_morph::{FaultClass, Oracle, Shader, vulkan};

use super::execution::out_of_memory;
use super::{Subject, Trial};
use crate::error::Error;
use crate::process::{self, Ending, Limits};

pub fn try_shader(subject: &Subject, shader: &Shader) -> Result<Trial, Error> {
    let oracle = Oracle::new(shader);
    let (seeds, runs): (Vec<_>, Vec<_>) =
        oracle.runs().map(|(seed, it)| (seed, it.clone())).unzip();
    let mut worker = crate::device::worker()?;
    // Variants never repeat, and a cache would fill the disk.
    worker.env("MESA_SHADER_CACHE_DISABLE", "true");
    worker.env("__GL_SHADER_DISK_CACHE", "0");
    let limits = Limits {
        memory: subject.memory_bytes(),
        ..subject.timeout().into()
    };
    let mut ending = None;
    let results = vulkan::run(&runs, worker, |worker: &mut Command| {
        Ok(match *ending.insert(process::run(worker, limits)?) {
            Ending::Exited(status) => Some(status),
            _ => None,
        })
    });
    let results = match ending {
        Some(Ending::Interrupted) => return Err(Error::Interrupted),
        Some(Ending::OutOfMemory) => return Ok(out_of_memory(subject).into()),
        _ => results?,
    };
    for (&seed, result) in seeds.iter().zip(&results) {
        if let Some(mut fault) = result.fault() {
            fault.seed = (fault.class == FaultClass::WrongResult).then_some(seed);
            fault.stage = Some("the driver".into());
            return Ok(fault.into());
        }
    }
    Ok(
        match results.iter().any(|result| !result.to_string().is_empty()) {
            true => Trial::Accepted(String::new()),
            false => Trial::Unsupported(
                results
                    .iter()
                    .take(1)
                    .map(|it| it.verdict().to_string())
                    .collect(),
            ),
        },
    )
}
