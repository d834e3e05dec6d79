use crate::transform::prelude::*;

impl Transformation for wire::ReplaceConstantWithSpecExpression {
    type Site = ();
    const SUMMARY: &'static str = "Not written yet.";
    fn check(&self, _: &Context, _: &mut FreshIds) -> Result<(), Inapplicable> {
        Err("not written yet".into())
    }
    fn apply(&self, (): (), _: &mut Context) {}
    fn propose(_: &mut Proposer) -> Option<()> {
        None
    }
}
