//! SPIR-T as a command, for `hunt` and `recheck`: `spirt_round_trip IN.spv OUT.spv`.

use std::io;
use std::rc::Rc;

use spirt::passes::legalize::structurize_func_cfgs;
use spirt::{Context, Module};

fn main() -> io::Result<()> {
    match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [flag] if flag == "--version" => println!("spirt {}", env!("SPIRT_VERSION")),
        [input, output] => {
            let mut module = Module::lower_from_spv_file(Rc::new(Context::new()), input)?;
            structurize_func_cfgs(&mut module);
            module.lift_to_spv_file(output)?;
        }
        _ => return Err(io::Error::other("usage: spirt_round_trip IN.spv OUT.spv")),
    }
    Ok(())
}
