//! The modules that added functions are taken from.

use std::sync::{Arc, OnceLock};

use crate::ir::Module;
use crate::module::Shader;

pub type Donors = Arc<[Donor]>;

#[derive(Clone, Debug)]
pub enum Donor {
    Loaded(Arc<Module>),
    /// A file of the built-in corpus, which is read when it is first chosen.
    Embedded(&'static [u8], OnceLock<Arc<Module>>),
}

impl Donor {
    pub fn module(&self) -> &Module {
        match self {
            Self::Loaded(module) => module,
            Self::Embedded(bytes, module) => module.get_or_init(|| {
                let shader = Shader::from_bytes(bytes).expect("the built-in modules are tested");
                Arc::clone(shader.module())
            }),
        }
    }
}
