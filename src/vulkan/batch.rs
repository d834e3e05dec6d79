//! Runs on their way to a device and back.

use std::borrow::Cow;
use std::sync::Arc;

use super::device_run::{DeviceRun, Visit};
use super::devices::DeviceInfo;
use super::messages::{Ending, RUNNING, Request, Task};
use super::parent::Answers;
use crate::interpret::EntryRun;
use crate::interpret::device::{Dispatch, NotDispatchable, Rig};
use crate::judge::{FaultClass, Reason, Run, Verdict};

/// One entry point of one run.
struct Entry {
    position: usize,
    /// The number of its rig and its inputs, or why it is not sent.
    sent: Result<(usize, Option<Dispatch>), NotDispatchable>,
}

#[derive(Default)]
pub struct Batch {
    rigs: Vec<Arc<Rig>>,
    /// Each with its entries, or why it has none.
    runs: Vec<(Run, Result<Vec<Entry>, String>)>,
}

impl Batch {
    /// Whether there may be anything for a device to run.
    pub fn is_worth_sending(runs: &[Run]) -> bool {
        let mut of_vulkan = runs.iter().filter(|it| it.shader.environment().is_vulkan());
        of_vulkan.any(|run| {
            let mut entries = run.baseline.entry_runs().iter();
            entries.any(|it| it.halt().is_none() && Rig::takes_stage_of(it))
        })
    }

    pub fn new(runs: &[Run], device: Option<&DeviceInfo>) -> Self {
        let mut batch = Self::default();
        let only_compiles = device.is_some_and(|it| it.only_compiles);
        for run in runs {
            let run = match only_compiles {
                true => run.clone(),
                false => run.for_device(device.map(|it| it.subgroup_size), true),
            };
            let environment = run.shader.environment();
            let entry_runs = run.baseline.entry_runs().iter().enumerate();
            let entry_runs = Vec::from_iter(entry_runs.filter(|it| Rig::takes_stage_of(it.1)));
            let entries = if entry_runs.is_empty() {
                Err("it has no compute, vertex or fragment entry point".into())
            } else if !environment.is_vulkan() {
                Err(format!("it is only known to be valid for {environment}"))
            } else {
                let entries = entry_runs.into_iter().map(|(position, it)| {
                    let sent = match it.halt() {
                        _ if only_compiles => batch.rig_for(&run, it).map(|rig| (rig, None)),
                        Some(halt) => Err(NotDispatchable::Halts(halt)),
                        None => batch
                            .rig_for(&run, it)
                            .and_then(|rig| Ok((rig, Some(batch.rigs[rig].load(it)?)))),
                    };
                    Entry { position, sent }
                });
                Ok(entries.collect())
            };
            batch.runs.push((run, entries));
        }
        batch
    }

    /// Runs of one entry point share a pipeline, unless their specialisation differs.
    fn rig_for(&mut self, run: &Run, entry_run: &EntryRun) -> Result<usize, NotDispatchable> {
        let program = run.shader.program();
        if let Some(number) = self
            .rigs
            .iter()
            .position(|it| it.serves(program, entry_run))
        {
            return Ok(number);
        }
        self.rigs
            .push(Arc::new(Rig::new(program, entry_run)?.with_census()));
        Ok(self.rigs.len() - 1)
    }

    pub fn request(&self) -> Request<'_> {
        let entries = self.runs.iter().flat_map(|it| it.1.iter().flatten());
        let tasks = entries
            .flat_map(|it| &it.sent)
            .map(|(pipeline, dispatch)| Task {
                pipeline: *pipeline,
                dispatch: dispatch.as_ref().map(Cow::Borrowed),
            });
        Request {
            pipelines: self
                .rigs
                .iter()
                .map(|it| Cow::Borrowed(&it.pipeline))
                .collect(),
            tasks: tasks.collect(),
            ..Request::default()
        }
    }

    /// Judges what a device made of a variant as if it were of the first run here, which is its
    /// original's. None unless both have the same inputs.
    pub fn judge_in_place_of(&self, variant: &DeviceRun) -> Option<Verdict> {
        let (run, entries) = self.runs.first()?;
        let verdicts = entries.as_ref().ok()?.iter().map(|entry| {
            let (rig, dispatch) = entry.sent.as_ref().ok()?;
            let (rig, dispatch) = (&self.rigs[*rig], dispatch.as_ref()?);
            let ours = &run.baseline.entry_runs()[entry.position];
            let theirs = variant.run.baseline.entry_runs();
            let visit = variant
                .visits
                .iter()
                .find(|it| theirs[it.position].is_of_same_entry_point(ours))?;
            let is_alike = ours.is_launched_like(&theirs[visit.position])
                && rig.has_inputs_within(dispatch, &visit.dispatch);
            is_alike.then(|| Verdict::of(rig.judge(ours, dispatch, &visit.outcome)))
        });
        verdicts
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .reduce(Verdict::and)
    }

    /// A result for each run. `answers` are to [`Self::request`].
    pub fn judge(self, mut answers: Answers) -> Vec<DeviceRun> {
        let (device, mut tasks) = (answers.devices.pop().map(|it| it.name), 0..);
        let mut results = Vec::new();
        for (run, entries) in self.runs {
            let verdict = entries.as_ref().map_or_else(not_sent, |_| Verdict::Same);
            let mut result = DeviceRun::new(run, device.clone(), verdict);
            for Entry { position, sent } in entries.into_iter().flatten() {
                match sent {
                    Ok((rig, dispatch)) => {
                        let ending = answers.take(tasks.next().unwrap_or_default());
                        enter(&mut result, position, &self.rigs[rig], dispatch, ending);
                    }
                    Err(reason) => result.add(not_sent(reason), FaultClass::WrongResult),
                }
            }
            results.push(result);
        }
        results
    }
}

fn enter(
    result: &mut DeviceRun,
    position: usize,
    rig: &Arc<Rig>,
    dispatch: Option<Dispatch>,
    ending: Ending,
) {
    let entry_run = &result.run.baseline.entry_runs()[position];
    let ending = match ending {
        Ending::Crashed(ref why) | Ending::Hung(ref why) | Ending::Exhausted(ref why)
            if why.contains(RUNNING) && !rig.is_defined_in_any_quad(entry_run) =>
        {
            ending.excused()
        }
        _ => ending,
    };
    let different = |why| Verdict::Different(Reason::new(why));
    let (verdict, class) = match (ending, dispatch) {
        (Ending::Failed(why), _) => (different(why), FaultClass::Rejection),
        (Ending::Crashed(why), _) => (different(why), FaultClass::Crash),
        (Ending::Hung(why), _) => (different(why), FaultClass::Hang),
        (Ending::Exhausted(why), _) => (different(why), FaultClass::OutOfMemory),
        (Ending::Unable(why), _) => (
            Verdict::Inconclusive(Reason::new(why)),
            FaultClass::WrongResult,
        ),
        (Ending::Ran(results), Some(dispatch)) => {
            let outcome = rig.outcome(results);
            let verdict = Verdict::of(rig.judge(entry_run, &dispatch, &outcome));
            result.visits.push(Arc::new(Visit {
                position,
                rig: rig.clone(),
                dispatch,
                outcome,
            }));
            (verdict, FaultClass::WrongResult)
        }
        (Ending::Compiled | Ending::Ran(_), _) => {
            result.is_only_compiled = true;
            let why = Reason::new("the driver compiled it, and this device cannot run anything");
            (Verdict::Inconclusive(why), FaultClass::WrongResult)
        }
    };
    result.add(verdict, class);
}

fn not_sent(reason: impl std::fmt::Display) -> Verdict {
    Verdict::Inconclusive(Reason::new(format_args!(
        "not run on the device, as {reason}"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Corpus, Generator, Synthesizer};
    use crate::interpret::device::{Key, Resource, Results, Stage};
    use crate::judge::Agreement;
    use crate::module::validate::assemble;
    use crate::module::{Environment, Shader, Validator};

    /// Stores `%x`. `%close` is a comparison that rounding decides.
    fn storing(body: &str) -> Shader {
        let text = format!(
            r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
            OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
            %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool
            %uint = OpTypeInt 32 0 %float = OpTypeFloat 32 %Data = OpTypeStruct %uint
            %P = OpTypePointer StorageBuffer %Data %data = OpVariable %P StorageBuffer
            %seven = OpConstant %uint 7 %eight = OpConstant %uint 8
            %one = OpConstant %float 1 %three = OpConstant %float 3 %near = OpConstant %float 0.3333333
            %main = OpFunction %void None %fn %entry = OpLabel
            %third = OpFDiv %float %one %three %close = OpFOrdLessThan %bool %near %third
            {body} %all = OpCompositeConstruct %Data %x OpStore %data %all OpReturn OpFunctionEnd"#
        );
        Shader::from_words(&assemble(&text, (1, 3)).unwrap()).unwrap()
    }

    #[test]
    fn a_variant_is_held_to_its_original_only_where_that_is_certain() {
        let variant = storing(
            "OpSelectionMerge %end None OpBranchConditional %close %then %end
            %then = OpLabel OpBranch %end %end = OpLabel %x = OpPhi %uint %seven %entry %seven %then",
        );
        let batch = Batch::new(&[Run::new(&variant, 0, Agreement::Refinement)], None);
        let contents = [(
            Key { set: 0, binding: 0 },
            vec![Resource::buffer(vec![9, 0, 0, 0])],
        )]
        .into();
        let endings = vec![Some(Ending::Ran(Results {
            contents,
            ..Results::default()
        }))];
        let result = batch
            .judge(Answers {
                endings,
                ..Answers::default()
            })
            .remove(0);
        assert!(
            matches!(result.verdict(), Verdict::Inconclusive(_)),
            "{result:?}"
        );
        let held_to = |body| {
            let run = Run::with_inputs(&storing(body), &result.inputs(), Agreement::Refinement);
            Batch::new(&[run], None).judge_in_place_of(&result).unwrap()
        };
        assert!(matches!(
            held_to("%x = OpCopyObject %uint %seven"),
            Verdict::Different(_)
        ));
        assert!(matches!(
            held_to("%x = OpSelect %uint %close %seven %eight"),
            Verdict::Inconclusive(_)
        ));
    }

    /// A driver would be blamed for what it made of one that is not.
    #[test]
    fn every_module_that_is_written_for_a_device_is_valid() {
        let corpus = Corpus::built_in();
        let synthesised = (0..40).map(|seed| Synthesizer::new().synthesize(seed).unwrap());
        let originals = corpus.iter().map(|it| it.1.clone()).chain(synthesised);
        let (validator, mut written) = (Validator::built_in(), [0; 3]);
        for (seed, original) in (0..).zip(originals) {
            let variant = Generator::new().steps(20).generate(&original, seed);
            let (shader, environment) = (
                &Shader::from_words(variant.words()).unwrap(),
                original.environment(),
            );
            for rig in Batch::new(&[Run::new(shader, 0, Agreement::Refinement)], None).rigs {
                let (kind, words) = match &rig.pipeline.stage {
                    Stage::Compute { .. } => (0, &rig.pipeline.words),
                    Stage::Graphics(it) => it
                        .fragment
                        .as_ref()
                        .map_or((1, &rig.pipeline.words), |it| (2, &it.feeder)),
                };
                if *words != shader.to_words() {
                    written[kind] += 1;
                    let environment = if kind == 2 {
                        Environment::vulkan_for((1, 3))
                    } else {
                        environment
                    };
                    assert_eq!(
                        validator
                            .validate(words, environment)
                            .err()
                            .map(|it| it.to_string()),
                        None,
                        "seed {seed}"
                    );
                }
            }
        }
        assert!(!written.contains(&0), "{written:?}");
    }
}
