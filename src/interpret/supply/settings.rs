//! The lines of a file that say which invocations run. What it leaves out is as in the plainest
//! launch, and not drawn.

use std::collections::BTreeMap;

use crate::interpret::bytecode::Bytecode;
use crate::interpret::launch::{Launch, QUAD, Slope};
use crate::ir::ExecutionModel;

const MOST_WORKGROUPS: u32 = 32;
const LAST_WORKGROUP: u32 = 1000;
const SLOPES: [(Slope, &str); 3] = [
    (Slope::Level, "level"),
    (Slope::Gentle, "gentle"),
    (Slope::Steep, "steep"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Workgroups,
    FirstWorkgroup,
    SubgroupSize,
    WholeQuad,
    QuadCorner,
    QuadSlope,
    SecondPrimitive,
    SmallImages,
    OnDevice,
}

/// Each value is as [`Setting::value`] gives it.
pub type Settings = BTreeMap<Setting, String>;

fn triple(text: &str) -> Option<[u32; 3]> {
    let numbers = text.split([' ', '\t', ',']).filter(|it| !it.is_empty());
    let numbers: Option<Vec<u32>> = numbers.map(|it| it.parse().ok()).collect();
    numbers?.try_into().ok()
}

impl Setting {
    pub const ALL: [Self; 9] = [
        Self::Workgroups,
        Self::FirstWorkgroup,
        Self::SubgroupSize,
        Self::WholeQuad,
        Self::QuadCorner,
        Self::QuadSlope,
        Self::SecondPrimitive,
        Self::SmallImages,
        Self::OnDevice,
    ];

    /// Its name, and the values that it takes.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Workgroups => ("workgroups", "three numbers whose product is 1 to 32"),
            Self::FirstWorkgroup => ("first workgroup", "three numbers of at most 1000"),
            Self::SubgroupSize => ("subgroup size", "a power of two from 1 to 128"),
            Self::WholeQuad => ("whole quad", "true or false"),
            Self::QuadCorner => ("quad corner", "0, 1, 2 or 3"),
            Self::QuadSlope => ("quad slope", "level, gentle or steep"),
            Self::SecondPrimitive => ("second primitive", "true or false"),
            Self::SmallImages => ("small images", "true or false"),
            Self::OnDevice => ("on device", "true or false"),
        }
    }

    pub fn value(self, launch: Launch) -> String {
        let spaced = |[x, y, z]: [u32; 3]| format!("{x} {y} {z}");
        match self {
            Self::Workgroups => spaced(launch.workgroups),
            Self::FirstWorkgroup => spaced(launch.first_workgroup),
            Self::SubgroupSize => launch.subgroup_size.to_string(),
            Self::WholeQuad => launch.covers_quad.to_string(),
            Self::QuadCorner => launch.corner.to_string(),
            Self::QuadSlope => SLOPES
                .iter()
                .filter(|it| it.0 == launch.slope)
                .map(|it| it.1)
                .collect(),
            Self::SecondPrimitive => launch.mixes_primitives.to_string(),
            Self::SmallImages => launch.has_small_images.to_string(),
            Self::OnDevice => launch.is_on_device.to_string(),
        }
    }

    /// None if it does not take that value.
    pub fn set(self, mut launch: Launch, text: &str) -> Option<Launch> {
        match self {
            Self::Workgroups => {
                launch.workgroups = triple(text)?;
                let count = launch
                    .workgroups
                    .into_iter()
                    .try_fold(1, u32::checked_mul)?;
                (1..=MOST_WORKGROUPS).contains(&count).then_some(())?;
            }
            Self::FirstWorkgroup => {
                launch.first_workgroup =
                    triple(text).filter(|it| it.iter().all(|&it| it <= LAST_WORKGROUP))?;
            }
            Self::SubgroupSize => {
                let fits = |it: &u32| it.is_power_of_two() && *it <= Launch::SINGLE.subgroup_size;
                launch.subgroup_size = text.parse().ok().filter(fits)?;
            }
            Self::WholeQuad => launch.covers_quad = text.parse().ok()?,
            Self::QuadCorner => launch.corner = text.parse().ok().filter(|&it| it < QUAD)?,
            Self::QuadSlope => launch.slope = SLOPES.iter().find(|it| it.1 == text)?.0,
            Self::SecondPrimitive => launch.mixes_primitives = text.parse().ok()?,
            Self::SmallImages => launch.has_small_images = text.parse().ok()?,
            Self::OnDevice => launch.is_on_device = text.parse().ok()?,
        }
        Some(launch)
    }

    pub fn is_plainest(self, value: &str) -> bool {
        value == self.value(Launch::SINGLE)
    }

    pub fn keep_last_workgroup(settings: &mut Settings) {
        let mut take = |it| triple(&settings.remove(&it)?);
        let counts = take(Self::Workgroups).unwrap_or([1; 3]);
        let first = take(Self::FirstWorkgroup).unwrap_or_default();
        let last = |axis: usize| (first[axis] + counts[axis]).saturating_sub(1);
        let launch = Launch {
            first_workgroup: [0, 1, 2].map(|it| last(it).min(LAST_WORKGROUP)),
            ..Launch::SINGLE
        };
        settings.insert(Self::FirstWorkgroup, Self::FirstWorkgroup.value(launch));
    }

    fn bears_on(self, bytecode: &Bytecode) -> bool {
        match self {
            Self::Workgroups | Self::FirstWorkgroup => bytecode.model == ExecutionModel::GLCompute,
            Self::WholeQuad | Self::QuadCorner | Self::QuadSlope => {
                bytecode.model == ExecutionModel::Fragment
            }
            Self::SecondPrimitive => !bytecode.has_workgroups(),
            Self::SmallImages => !bytecode.declared.contract.images.is_empty(),
            Self::OnDevice => bytecode.differs_on_device(),
            Self::SubgroupSize => true,
        }
    }
}

/// Those that a file needs for a launch.
pub fn settings(launch: Launch, bytecode: &Bytecode) -> Settings {
    let settings = Setting::ALL.into_iter().filter(|it| it.bears_on(bytecode));
    let values = settings.map(|it| (it, it.value(launch)));
    values
        .filter(|(it, value)| *it == Setting::Workgroups || !it.is_plainest(value))
        .collect()
}

pub fn launch(settings: &Settings, bytecode: &Bytecode) -> Launch {
    let cooperation = &bytecode.cooperation;
    let mut launch = Launch {
        checks_descriptors: !cooperation.hides_descriptors,
        knows_formats: bytecode.declared.contract.knows_formats(),
        ..Launch::SINGLE
    };
    for (setting, value) in settings.iter().filter(|it| it.0.bears_on(bytecode)) {
        launch = setting.set(launch, value).unwrap_or(launch);
    }
    launch.subgroup_size = launch.subgroup_size.max(Launch::least_subgroup(bytecode));
    launch
}
