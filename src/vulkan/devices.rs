//! The devices that are installed, and the choice of one.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::judge::fault::device_model;

/// One device. It displays as a line about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// With the version of its driver, as findings name it.
    pub name: String,
    /// The driver's own name, or nothing.
    pub driver: String,
    /// How many invocations a subgroup has.
    pub subgroup_size: u32,
    /// Whether it has no memory to run anything in, as with RADV where there is no GPU.
    pub only_compiles: bool,
    /// What it supports, as the text of a [`Profile`](crate::Profile).
    pub profile: String,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.driver.is_empty() {
            write!(f, "{}: ", self.driver)?;
        }
        write!(f, "{}; subgroups of {}", self.name, self.subgroup_size)?;
        match self.only_compiles {
            true => write!(f, "; only compiles"),
            false => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Choice {
    #[default]
    First,
    /// A number from 0, or part of the name of a device or its driver, in any case.
    Typed(String),
    /// The device of this name, or else one that differs only in its versions.
    Like(String),
}

impl Choice {
    /// The position among `names`, each of a device and of its driver.
    pub(super) fn among(&self, names: &[[&str; 2]]) -> Result<usize, String> {
        let having = |test: &dyn Fn(&[&str; 2]) -> bool| {
            Vec::from_iter((0..names.len()).filter(|&it| test(&names[it])))
        };
        let typed = match self {
            Self::First => return Ok(0),
            Self::Like(name) => {
                let alike = [
                    having(&|it| it[0] == name),
                    having(&|it| device_model(it[0]) == device_model(name)),
                ];
                let error = || {
                    format!(
                        "its device, {}, is not here, so name one with --device",
                        device_model(name)
                    )
                };
                return alike.concat().first().copied().ok_or_else(error);
            }
            Self::Typed(typed) => typed.trim(),
        };
        // A long number is rather a model's, as in "4090".
        if let Some(number) = typed.parse::<usize>().ok().filter(|_| typed.len() <= 2) {
            let error = || {
                format!(
                    "there is no device {number}: the last is {}",
                    names.len().saturating_sub(1)
                )
            };
            return (number < names.len()).then_some(number).ok_or_else(error);
        }
        let part = typed.to_lowercase();
        match having(&|it| it.iter().any(|name| name.to_lowercase().contains(&part)))[..] {
            [only] => Ok(only),
            [] => Err(format!("no device has {typed:?} in its name")),
            _ => Err(format!(
                "several devices have {typed:?} in their names, so give a number"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_chosen_by_number_or_by_part_of_a_name() {
        let names = [
            ["NVIDIA GeForce RTX 4090, 550.54", "NVIDIA"],
            ["AMD Radeon RX 6800 (RADV NAVI21), Mesa 25.0", "radv"],
            ["llvmpipe (LLVM 19.1, 256 bits), Mesa 25.0", "lavapipe"],
        ];
        let typed = |text: &str| Choice::Typed(text.into()).among(&names);
        assert_eq!(
            ["2", " Lavapipe", "navi21", "4090"].map(typed),
            [2, 2, 1, 0].map(Ok)
        );
        assert!(typed("3").unwrap_err().ends_with("the last is 2"));
        assert!(typed("mesa").unwrap_err().starts_with("several"));
        assert!(typed("mali").unwrap_err().starts_with("no device"));
        let like = |name: &str| Choice::Like(name.into()).among(&names);
        assert_eq!(like("llvmpipe (LLVM 15), Mesa 22.3"), Ok(2));
        assert!(
            like("Mali-G78, r38")
                .unwrap_err()
                .contains("Mali-G78, is not here")
        );
    }
}
