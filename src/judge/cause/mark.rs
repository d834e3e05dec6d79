//! One thing that a module can have, and how to rid it of that.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::draft::{Change, Draft};
use super::features::{
    COMPUTED_CONSTANT, Evidence, FAR_HANDLE, FEATURES, MIXED_SIGNEDNESS, NULL_PART,
    OVERLAPPING_INSERTS, RESHAPING, SCALAR_GEOMETRY, SETTINGS, SIDELINED_SUBGROUP, SPLIT_CONTINUE,
    VECTOR_LOGIC,
};
use super::scene::Scene;
use super::term::Application;
use super::{declarations, equivalents};
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::ir::{Decoration, Op};
use crate::judge::FaultClass;
use crate::judge::reduce::decoration_of;

/// How far a rewrite goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Force {
    /// An instruction that has an equivalent becomes that.
    Gentle,
    /// It goes, since a compiler may turn the equivalent back into it.
    Blunt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mark {
    Expression(Application),
    /// By its place in [`FEATURES`].
    Feature(usize),
    /// By its place in [`SETTINGS`].
    Setting(usize),
    Decoration(Decoration),
    BuiltIn(BuiltIn),
    Mode(ExecutionMode),
    /// What the other marks describe gives a value that the compiler refuses wherever it is used.
    AnyUse,
}

const ANY_USE: &str = "whatever uses it";

impl Mark {
    pub fn read(text: &str) -> Option<Self> {
        let feature = || {
            FEATURES
                .iter()
                .position(|it| it.name == text)
                .map(Self::Feature)
        };
        let setting = || {
            SETTINGS
                .iter()
                .position(|it| it.name == text)
                .map(Self::Setting)
        };
        match text.split_once(' ') {
            _ if text == ANY_USE => Some(Self::AnyUse),
            Some(("decoration", name)) => name.parse().ok().map(Self::Decoration),
            Some(("built-in", name)) => name.parse().ok().map(Self::BuiltIn),
            Some(("mode", name)) => name.parse().ok().map(Self::Mode),
            _ => (feature().or_else(setting))
                .or_else(|| Application::read(text).map(Self::Expression)),
        }
    }

    /// All but the expressions and settings that a module has, in the order in which they name a
    /// failure.
    pub fn all_in(scene: &Scene) -> Vec<Self> {
        let mut declared = Vec::new();
        for (_, line) in scene.parent.globals() {
            let decoration = decoration_of(line).map(|it| it.1);
            let decoration = decoration.filter(|&it| !declarations::is_required(it));
            let mark = (decoration.map(Self::Decoration))
                .or(declarations::built_in_of(line).map(Self::BuiltIn))
                .or(declarations::mode_of(line).map(Self::Mode));
            declared.extend(mark.filter(|it| !declared.contains(it)));
        }
        declared.sort_by_key(ToString::to_string);
        let features = (0..FEATURES.len()).map(Self::Feature);
        Vec::from_iter(
            declared
                .into_iter()
                .chain(features)
                .filter(|it| it.is_in(scene)),
        )
    }

    pub fn evidence(&self) -> Evidence {
        use Decoration::{NoContraction, RelaxedPrecision};
        use ExecutionMode::{DepthGreater, DepthLess, DepthUnchanged, EarlyFragmentTests};
        match self {
            Self::Expression(it) if it.arguments.is_empty() => Evidence::Fair,
            Self::Feature(place) => FEATURES[*place].evidence,
            Self::BuiltIn(it) if !declarations::is_derivable(*it) => Evidence::Weak,
            Self::Mode(EarlyFragmentTests | DepthGreater | DepthLess | DepthUnchanged) => {
                Evidence::Fair
            }
            // These bear on which results the interpreter takes for wrong.
            Self::Decoration(NoContraction | RelaxedPrecision) | Self::Mode(_) => Evidence::Weak,
            Self::Setting(_) | Self::AnyUse => Evidence::Weak,
            Self::Expression(_) | Self::Decoration(_) | Self::BuiltIn(_) => Evidence::Strong,
        }
    }

    fn is_feature(&self, name: &str) -> bool {
        matches!(self, Self::Feature(place) if FEATURES[*place].name == name)
    }

    pub fn is_mixed_signedness(&self) -> bool {
        self.is_feature(MIXED_SIGNEDNESS)
    }

    pub fn is_about_types(&self) -> bool {
        let names = [MIXED_SIGNEDNESS, RESHAPING, SCALAR_GEOMETRY, VECTOR_LOGIC];
        // A matrix that is read the wrong way round has another shape.
        names.iter().any(|it| self.is_feature(it)) || self.is_row_major()
    }

    pub fn is_row_major(&self) -> bool {
        *self == Self::Decoration(Decoration::RowMajor)
    }

    pub fn is_far_handle(&self) -> bool {
        self.is_feature(FAR_HANDLE)
    }

    /// Any optimisation of memory may go by a pointer's id, so a second id would hide them all.
    pub fn can_name(&self, class: FaultClass) -> bool {
        class != FaultClass::WrongResult || !self.is_far_handle()
    }

    /// Whether one piece of a compiler most likely handles both.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        use Decoration::{Centroid, Sample};
        match (self, other) {
            (Self::Expression(first), Self::Expression(second)) => first.is_respelled_as(second),
            (Self::Decoration(Centroid | Sample), Self::Decoration(Centroid | Sample)) => true,
            _ => false,
        }
    }

    /// Whether a compiler that minds it does so whichever instructions it shows in.
    pub fn spans_instructions(&self) -> bool {
        [
            COMPUTED_CONSTANT,
            NULL_PART,
            OVERLAPPING_INSERTS,
            SIDELINED_SUBGROUP,
            SPLIT_CONTINUE,
        ]
        .into_iter()
        .any(|it| self.is_feature(it))
    }

    pub fn is_in(&self, scene: &Scene) -> bool {
        match self {
            Self::Expression(it) => {
                (scene.work()).any(|(_, line)| it.fit(scene, line, &mut Vec::new()).is_some())
            }
            Self::Setting(place) => SETTINGS[*place].is_in(scene),
            Self::AnyUse => true,
            _ => !self
                .rewrite(&mut Draft::new(scene), Force::Gentle)
                .is_empty(),
        }
    }

    /// A change for each place that has it and can be rid of it.
    pub fn rewrite(&self, draft: &mut Draft, force: Force) -> Vec<Change> {
        match self {
            Self::Expression(it) => rewrite_expression(it, draft, force),
            Self::Feature(place) => (FEATURES[*place].rewrite)(draft),
            Self::Setting(_) | Self::AnyUse => Vec::new(),
            Self::Decoration(it) => declarations::undecorate(draft, *it),
            Self::BuiltIn(it) => declarations::do_without(draft, *it),
            Self::Mode(it) => declarations::drop_mode(draft, *it),
        }
    }
}

/// A fault needs all of its pattern, so hiding one operand is enough, and hides few other faults.
fn rewrite_expression(pattern: &Application, draft: &mut Draft, force: Force) -> Vec<Change> {
    let (scene, mut changes) = (draft.scene, Vec::new());
    for (at, line) in scene.work() {
        let Some(demanded) = pattern.fit(scene, line, &mut Vec::new()) else {
            continue;
        };
        if pattern.arguments.is_empty() {
            let gentle = (force == Force::Gentle).then(|| equivalents::equivalent(draft, at));
            let change = gentle.flatten();
            changes.extend(change.or_else(|| equivalents::without(draft, at, &pattern.operations)));
        } else if line.opcode == Op::Phi {
            // Any of its edges may be the next to fit.
            let edges = scene.arguments(line).into_iter();
            changes.extend(edges.filter_map(|it| draft.veil_operand(at, it.0)));
        } else {
            changes.extend(demanded.iter().find_map(|&it| draft.veil_operand(at, it)));
        }
    }
    changes
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expression(it) => write!(f, "{it}"),
            Self::Feature(place) => f.write_str(FEATURES[*place].name),
            Self::Setting(place) => f.write_str(SETTINGS[*place].name),
            Self::Decoration(it) => write!(f, "decoration {it:?}"),
            Self::BuiltIn(it) => write!(f, "built-in {it:?}"),
            Self::Mode(it) => write!(f, "mode {it:?}"),
            Self::AnyUse => f.write_str(ANY_USE),
        }
    }
}
