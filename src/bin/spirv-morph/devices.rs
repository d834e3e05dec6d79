//! `spirv-morph devices`

use spirv_morph::Validator;
use spirv_morph::consumer::Conditions;

use crate::device::{device_name, vulkan};
use crate::error::{Error, InFile, Status};
use crate::flags::conditions;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print what this device supports instead, as a file for --profile
    #[arg(long, value_name = "DEVICE", value_parser = device_name)]
    profile_of: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    let conditions = conditions(Conditions::default().timeout, Validator::built_in());
    if let Some(name) = &arguments.profile_of {
        let device = vulkan(Some(name))?.info(&conditions)?;
        let device = device
            .ok_or("its driver failed while it started")
            .in_file(name)?;
        print(format_args!("# {}\n{}", device.name, device.profile))?;
        return Ok(Status::Success);
    }
    for (number, device) in vulkan(None)?.list(&conditions)?.iter().enumerate() {
        print(format_args!("{number}  {device}\n"))?;
    }
    Ok(Status::Success)
}
