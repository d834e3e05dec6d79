//! Judging naga's GLSL, by the recipe `naga-glsl`.

use std::sync::LazyLock;

use glslang::ShaderStage;
use regex_lite::Regex;
use spirv_morph::consumer::Recipe;
use spirv_morph::harness::unseen;
use spirv_morph::{Fault, Policy, Ruling, Sequence, Shader};

use crate::glslang::{TOOL, judge_glsl, recipe};

static RECIPE: LazyLock<Recipe> = LazyLock::new(|| recipe("naga-glsl"));
static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::default().with_profile(&RECIPE.profile()));

/// The recipe's `s/PATTERN/REPLACEMENT/g`, which make naga's GLSL for OpenGL into Vulkan's.
static SUBSTITUTIONS: LazyLock<Vec<(Regex, String)>> = LazyLock::new(|| {
    let group = Regex::new(r"\\(\d)").expect("the pattern is tested");
    let words = RECIPE.words().iter();
    let scripts = words.filter_map(|it| it.strip_prefix("s/")?.strip_suffix("/g")?.split_once('/'));
    Vec::from_iter(scripts.map(|(pattern, replacement)| {
        let pattern = Regex::new(pattern).expect("the recipe is tested");
        (
            pattern,
            group.replace_all(replacement, "$${$1}").into_owned(),
        )
    }))
});

/// `text` is what naga made of `words`, a variant of `original`. What the recipe does not support
/// passes, as the target's own profile is wider.
pub fn judge(
    original: &Shader,
    words: &[u32],
    text: &str,
    (stage, name): (naga::ShaderStage, &str),
) -> Result<(), Fault> {
    let substitute = |text: String, (pattern, replacement): &(Regex, String)| {
        pattern.replace_all(&text, replacement).into_owned()
    };
    let Some(text) = unseen(|| {
        let shader = Shader::from_words(words).ok()?;
        RECIPE.profile().admits(&shader).ok()?;
        Some(SUBSTITUTIONS.iter().fold(text.to_owned(), substitute))
    }) else {
        return Ok(());
    };
    let stage = match stage {
        naga::ShaderStage::Vertex => ShaderStage::Vertex,
        naga::ShaderStage::Fragment => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    };
    match judge_glsl(original, &text, stage, name) {
        Err(mut fault) if !is_unsupported(&fault) => {
            (fault.stage, fault.command) =
                (Some("glsl to spv".to_owned()), RECIPE.words().to_vec());
            fault.tools = vec![super::route::TOOL.to_owned(), TOOL.to_owned()];
            Err(fault)
        }
        _ => Ok(()),
    }
}

fn is_unsupported(fault: &Fault) -> bool {
    unseen(|| POLICY.rule(fault, &Sequence::default()) == Ruling::Unsupported)
}

#[cfg(test)]
mod tests {
    use spirv_morph::FaultClass;

    use crate::judge::shader;
    use crate::naga::Route;

    #[test]
    fn a_fault_of_the_glsl_alone_is_seen() {
        let follow = |route: Route, name| route.follow(&shader(name), &shader(name).to_words());
        for name in ["collatz", "tariff", "cipher"] {
            assert_eq!(follow(Route::Glsl, name), Ok(()), "{name}");
        }
        // The test at a loop's end reads a variable that has just been given its next value.
        let fault = follow(Route::Glsl, "grid_search.ssa").unwrap_err();
        assert_eq!(fault.class, FaultClass::WrongResult);
        assert_eq!(follow(Route::Spirv, "grid_search.ssa"), Ok(()));
    }
}
