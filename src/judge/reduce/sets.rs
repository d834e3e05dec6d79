//! The sets of inputs that a candidate for a wrong result is judged on. It is defined on each.

use super::indexed::Indexed;
use super::ports::is_port;
use crate::interpret::{Baseline, Chooser, InputSet, Mode, ROUND, Trace};
use crate::ir::Op;
use crate::judge::{Fault, Inputs, Run};
use crate::module::Shader;

/// A large module is cut by edits that keep its values, so few sets are drawn for it.
const LARGE: usize = 150;
const DRAWN_FOR_LARGE: u64 = 3;

/// Gathers the sets for one module.
pub struct Sets {
    shader: Shader,
    chooser: Chooser,
    pub all: Vec<Inputs>,
    /// Whether the module writes a defined value on any.
    pub has_output: bool,
}

/// Whether a module stores to a port on some runs only. A compiler may have it do so on all.
pub fn has_guarded_output(module: &Indexed) -> bool {
    let lines = module.lines().map(|it| it.1);
    let mut later = lines.skip_while(|it| !matches!(it.opcode, Op::BranchConditional | Op::Switch));
    later.any(|it| it.opcode == Op::Store && is_port(module, it.id_at(0)))
}

/// The sets on which a shader is defined, of those that showed a fault in a module like it and of a
/// round that is drawn for it.
pub fn sets_for(shader: &Shader, shown: &Fault) -> Vec<Inputs> {
    let mut sets = Sets::new(shader.clone(), None);
    if let Some(inputs) = &shown.inputs {
        sets.add(&sets.take(&inputs.0));
    }
    sets.draw(ROUND);
    sets.all
}

impl Sets {
    pub fn read(module: &[u32], parent: Option<&Trace>) -> Option<Self> {
        Some(Self::new(Shader::from_words(module).ok()?, parent))
    }

    /// A module may take a few times as long as its parent.
    fn new(shader: Shader, parent: Option<&Trace>) -> Self {
        Self {
            chooser: shader
                .chooser(Mode::Refinement)
                .within(parent.map_or(u64::MAX, Trace::fuel)),
            shader,
            all: Vec::new(),
            has_output: false,
        }
    }

    fn run(&self, baseline: Baseline) -> Run {
        let shader = self.shader.clone();
        Run { shader, baseline }
    }

    pub fn take(&self, set: &InputSet) -> Run {
        self.run(self.chooser.take(set))
    }

    /// What a run read, if it was defined.
    pub fn recorded(run: &Run) -> Option<Inputs> {
        let set = run.is_conclusive().then(|| run.baseline.inputs(None))?;
        Some(Inputs::new(
            set.without_undeclared(run.baseline.entry_runs()),
        ))
    }

    /// Tells whether the run was defined.
    pub fn add(&mut self, run: &Run) -> bool {
        let set = Self::recorded(run);
        self.has_output |= set.is_some() && run.baseline.has_output();
        set.map(|it| self.all.push(it)).is_some()
    }

    /// An edit changes the values that reach the fault. Sets that are drawn for the candidate often
    /// show it where the parent's no longer does, and cost no further run of the compiler.
    pub fn draw_for(&mut self, instructions: usize) {
        self.draw(match instructions > LARGE && !self.all.is_empty() {
            true => DRAWN_FOR_LARGE,
            false => ROUND,
        });
    }

    fn draw(&mut self, count: u64) {
        for seed in 0..count {
            let baseline = self.chooser.draw(seed);
            let run = self.run(baseline);
            // A draw has tried ever tamer values before it gives up.
            if !self.add(&run) && (run.is_slow() || self.all.is_empty()) {
                break;
            }
        }
    }
}
