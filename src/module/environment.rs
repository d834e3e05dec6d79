//! The sets of rules that a module can be held to.

use std::fmt;
use std::str::FromStr;

/// Declares each environment once, with its name.
macro_rules! environments {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The rules that a module must follow: those of SPIR-V, and those that an API adds.
        ///
        /// `FromStr` and `Display` use the names of spirv-val's `--target-env`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Environment {
            $($(#[$doc])* $variant,)*
        }

        impl Environment {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

environments! {
    /// SPIR-V 1.0, without the rules of any API.
    Universal1_0 = "spv1.0",
    /// SPIR-V 1.1, without the rules of any API.
    Universal1_1 = "spv1.1",
    /// SPIR-V 1.2, without the rules of any API.
    Universal1_2 = "spv1.2",
    /// SPIR-V 1.3, without the rules of any API.
    Universal1_3 = "spv1.3",
    /// SPIR-V 1.4, without the rules of any API.
    Universal1_4 = "spv1.4",
    /// SPIR-V 1.5, without the rules of any API.
    Universal1_5 = "spv1.5",
    /// SPIR-V 1.6, without the rules of any API.
    Universal1_6 = "spv1.6",
    /// Vulkan 1.0, which takes SPIR-V 1.0.
    Vulkan1_0 = "vulkan1.0",
    /// Vulkan 1.1, up to SPIR-V 1.3.
    Vulkan1_1 = "vulkan1.1",
    /// Vulkan 1.1 with `VK_KHR_spirv_1_4`, up to SPIR-V 1.4.
    Vulkan1_1Spirv1_4 = "vulkan1.1spv1.4",
    /// Vulkan 1.2, up to SPIR-V 1.5.
    Vulkan1_2 = "vulkan1.2",
    /// Vulkan 1.3, up to SPIR-V 1.6.
    Vulkan1_3 = "vulkan1.3",
    /// Vulkan 1.4, up to SPIR-V 1.6.
    Vulkan1_4 = "vulkan1.4",
    /// OpenCL 1.2, full profile.
    OpenCl1_2 = "opencl1.2",
    /// OpenCL 1.2, embedded profile.
    OpenCl1_2Embedded = "opencl1.2embedded",
    /// OpenCL 2.0, full profile.
    OpenCl2_0 = "opencl2.0",
    /// OpenCL 2.0, embedded profile.
    OpenCl2_0Embedded = "opencl2.0embedded",
    /// OpenCL 2.1, full profile.
    OpenCl2_1 = "opencl2.1",
    /// OpenCL 2.1, embedded profile.
    OpenCl2_1Embedded = "opencl2.1embedded",
    /// OpenCL 2.2, full profile.
    OpenCl2_2 = "opencl2.2",
    /// OpenCL 2.2, embedded profile.
    OpenCl2_2Embedded = "opencl2.2embedded",
    /// OpenGL 4.0.
    OpenGl4_0 = "opengl4.0",
    /// OpenGL 4.1.
    OpenGl4_1 = "opengl4.1",
    /// OpenGL 4.2.
    OpenGl4_2 = "opengl4.2",
    /// OpenGL 4.3.
    OpenGl4_3 = "opengl4.3",
    /// OpenGL 4.5.
    OpenGl4_5 = "opengl4.5",
}

impl Environment {
    /// The lowest universal environment that takes a SPIR-V version, given as major and minor.
    /// For a version that none takes, the newest.
    pub fn universal_for(version: (u8, u8)) -> Self {
        match version {
            (0, _) | (1, 0) => Self::Universal1_0,
            (1, 1) => Self::Universal1_1,
            (1, 2) => Self::Universal1_2,
            (1, 3) => Self::Universal1_3,
            (1, 4) => Self::Universal1_4,
            (1, 5) => Self::Universal1_5,
            _ => Self::Universal1_6,
        }
    }

    /// The lowest Vulkan environment that takes a SPIR-V version, given as major and minor.
    /// For a version that none takes, the newest.
    pub fn vulkan_for(version: (u8, u8)) -> Self {
        match version {
            (0, _) | (1, 0) => Self::Vulkan1_0,
            (1, 1..=3) => Self::Vulkan1_1,
            (1, 4) => Self::Vulkan1_1Spirv1_4,
            (1, 5) => Self::Vulkan1_2,
            (1, 6) => Self::Vulkan1_3,
            _ => Self::Vulkan1_4,
        }
    }

    /// Whether Vulkan's rules apply.
    pub fn is_vulkan(self) -> bool {
        self.name().starts_with("vulkan")
    }

    /// Of the newest version of SPIR-V 1 that it takes, if it is Vulkan's or universal.
    pub(crate) fn newest_minor(self) -> Option<u8> {
        let takes_at_most = |&minor: &u8| {
            [
                Self::vulkan_for((1, minor)),
                Self::universal_for((1, minor)),
            ]
            .contains(&self)
        };
        (0..=7).rev().find(takes_at_most).map(|it| it.min(6))
    }

    pub(crate) fn is_universal(self) -> bool {
        self.name().starts_with("spv")
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Environment {
    type Err = UnknownEnvironment;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Self::ALL.iter().find(|known| known.name() == name);
        known
            .copied()
            .ok_or_else(|| UnknownEnvironment(name.to_owned()))
    }
}

/// A name that is not that of an [`Environment`]. The message lists those that are.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown environment `{0}`; the environments are {names}", names = all_names())]
pub struct UnknownEnvironment(String);

fn all_names() -> String {
    let names: Vec<_> = Environment::ALL.iter().map(|known| known.name()).collect();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_vulkan_environments_are_vulkan() {
        assert!(Environment::Vulkan1_1Spirv1_4.is_vulkan());
        let others = [
            Environment::OpenCl2_0Embedded,
            Environment::OpenGl4_5,
            Environment::Universal1_3,
        ];
        assert!(!others.into_iter().any(Environment::is_vulkan));
    }

    #[test]
    fn names_round_trip_and_the_error_lists_them() {
        let error = "vulkan".parse::<Environment>().unwrap_err().to_string();
        assert!(error.starts_with("unknown environment `vulkan`; the environments are spv1.0, "));
        for &environment in Environment::ALL {
            assert_eq!(environment.to_string().parse(), Ok(environment));
            assert!(error.contains(environment.name()));
        }
    }

    #[test]
    fn each_version_has_its_lowest_environments() {
        let vulkan = ["1.0", "1.1", "1.1", "1.1", "1.1spv1.4", "1.2", "1.3"];
        for (minor, vulkan) in (0..).zip(vulkan) {
            assert_eq!(
                Environment::universal_for((1, minor)).name(),
                format!("spv1.{minor}")
            );
            assert_eq!(
                Environment::vulkan_for((1, minor)).name(),
                format!("vulkan{vulkan}")
            );
        }
        assert_eq!(
            Environment::universal_for((2, 0)),
            Environment::Universal1_6
        );
    }
}
