//! Reading a set of modules: the donors of functions, or the originals of a hunt.

use std::path::Path;

use spirv_morph::{Corpus, Validator};

use crate::error::{Error, one_line};

/// A folder of modules, one module, or a list of paths. `warn` hears of each file that is left
/// out, and each fact that does not fit.
pub fn load(path: &Path, validator: &Validator, warn: &dyn Fn(&str)) -> Result<Corpus, Error> {
    let (corpus, left_out) = Corpus::load(path, validator)?;
    for error in left_out {
        warn(&format!("leaving out {}", one_line(&error)));
    }
    for (name, shader) in corpus.iter() {
        for refused in shader.refused_facts() {
            warn(&format!("{}: {name}.facts: {refused}", path.display()));
        }
    }
    Ok(corpus)
}
