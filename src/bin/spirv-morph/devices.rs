//! `spirv-morph devices`

use spirv_morph::Validator;
use spirv_morph::consumer::Conditions;

use crate::device::vulkan;
use crate::error::{Error, Status};
use crate::flags::conditions;
use crate::terminal::print;

pub fn run() -> Result<Status, Error> {
    let conditions = conditions(Conditions::default().timeout, Validator::built_in());
    for (number, device) in vulkan(None)?.list(&conditions)?.iter().enumerate() {
        print(format_args!("{number}  {device}\n"))?;
    }
    Ok(Status::Success)
}
