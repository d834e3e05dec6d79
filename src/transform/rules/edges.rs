//! What a new edge needs.

use crate::ir::{Block, Id, spirv};
use crate::transform::{Context, Inapplicable};

impl Context {
    /// Whether an `OpBranchConditional` may name one block twice.
    pub fn allows_equal_targets(&self) -> bool {
        self.version() < (1, 6)
            && self
                .execution_modes(spirv::ExecutionMode::MaximallyReconvergesKHR)
                .next()
                .is_none()
    }

    /// The n-th id is a value for the n-th phi of `to`, at the end of `from`. Further ids are
    /// ignored, but there are none if the edge exists already.
    pub fn check_phi_ids(&self, from: Block, to: Block, ids: &[u32]) -> Result<(), Inapplicable> {
        if self.successors(from).any(|target| target == to) {
            ensure!(ids.is_empty(), "the edge exists, so it takes no phi values");
            return Ok(());
        }
        let mut ids = ids.iter().copied().map(Id);
        for phi in self.phis(to) {
            let id = ids.next().ok_or("a phi has no value for the new edge")?;
            let ty = self.value_before(id, self.terminator(from))?;
            ensure!(
                Some(ty) == self.result_type(phi),
                "a phi value has the wrong type"
            );
        }
        Ok(())
    }
}
