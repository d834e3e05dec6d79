//! A run as a script for Amber, the format of Vulkan's conformance tests.

mod data;
mod expectations;
mod pipeline;
mod requirements;
#[cfg(test)]
mod tests;

use self::pipeline::Test;
use crate::judge::{Run, Verdict};
use crate::module::Shader;

impl Run {
    /// An Amber script that runs `shader` on this run's inputs as a device is given them, and
    /// expects each value that every implementation must agree on.
    ///
    /// `shader` is the one that ran, or what a compiler made of it. There is no script unless an
    /// entry point ran to its end, and Amber has words for all that it needs.
    pub(crate) fn to_amber(&self, shader: &Shader) -> Option<String> {
        let run = self.for_device(None, true);
        let differs = |it: &Self| matches!(it.compare(shader), Verdict::Different(_));
        // On a device's inputs, a compiler's fault may not show.
        if differs(self) && !differs(&run) {
            return None;
        }
        let repeated = run.baseline.repeat(shader.program());
        let tests = run.baseline.entry_runs().iter().filter_map(|ours| {
            let theirs = repeated
                .entry_runs()
                .iter()
                .find(|it| it.is_of_same_entry_point(ours))?;
            Test::new(shader.program(), ours, theirs)
        });
        let tests = Vec::from_iter(tests);
        let flags = Self::amber_flags(shader).join(" ");
        let mut script = format!("#!amber\n# Run it with: amber {flags} test.amber\n");
        let features = tests.iter().filter_map(Test::feature).collect();
        requirements::write(&mut script, shader.module(), features).ok()?;
        for (number, test) in tests.iter().enumerate() {
            test.write(&mut script, number).ok()?;
        }
        (!tests.is_empty()).then_some(script)
    }

    /// What goes before the script on Amber's command line: `-v` and the version of Vulkan that
    /// `shader` needs. A script cannot ask for a version.
    pub(crate) fn amber_flags(shader: &Shader) -> [String; 2] {
        let minor = requirements::minor_version(shader.module());
        ["-v".to_owned(), format!("1.{minor}")]
    }
}
