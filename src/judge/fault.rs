//! One thing that a consumer did wrong with one module.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::inputs::Inputs;
use super::message;
use super::symptom::Symptom;

/// The ways in which a consumer can fail on a valid module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FaultClass {
    /// A panic, a failed assertion or a fatal signal.
    Crash,
    /// It passed its time limit.
    Hang,
    /// It passed its memory limit.
    OutOfMemory,
    /// It refused input that it should take.
    Rejection,
    /// What it wrote is not valid.
    InvalidOutput,
    /// What it wrote or computed does not mean what the input does.
    WrongResult,
    /// It wrote without end, and was stopped.
    Flood,
}

impl FaultClass {
    pub(crate) const ALL: [Self; 7] = [
        Self::Crash,
        Self::Hang,
        Self::OutOfMemory,
        Self::Rejection,
        Self::InvalidOutput,
        Self::WrongResult,
        Self::Flood,
    ];

    /// Whether showing it takes a whole limit of time, memory or disk.
    pub(crate) fn is_slow(self) -> bool {
        matches!(self, Self::Hang | Self::OutOfMemory | Self::Flood)
    }
}

impl fmt::Display for FaultClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::OutOfMemory => "out of memory",
            Self::Rejection => "rejection",
            Self::InvalidOutput => "invalid output",
            Self::WrongResult => "wrong result",
            Self::Flood => "flood",
        })
    }
}

/// What a consumer did wrong with a module. It has the fields of [`FaultDetails`], boxed so that a
/// `Result` stays small.
///
/// ```
/// use spirv_morph::{Fault, FaultClass, Sequence};
///
/// let refusal = |id| Fault::new(FaultClass::Rejection, format!("error: %{id} is not a type"));
/// let mut fault = refusal(17);
/// fault.stage = Some("parser".into());
/// assert!(fault.resembles(&refusal(230)));
/// assert!(fault.signature(&Sequence::default()).to_string().starts_with("rejection: "));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fault(Box<FaultDetails>);

impl Deref for Fault {
    type Target = FaultDetails;

    fn deref(&self) -> &FaultDetails {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut FaultDetails {
        &mut self.0
    }
}

/// The fields of a [`Fault`]. Their serialised form is kept in findings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultDetails {
    /// The way in which it failed.
    pub class: FaultClass,
    /// What the consumer, the validator or the interpreter said.
    pub message: String,
    /// The part of the consumer that failed, if it has several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    /// The seed that drew the inputs that show a wrong result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The inputs that show a wrong result, or on which a device failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Inputs>,
    /// The values that were computed in place of the right ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The device that computed them, if not the interpreter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The module that the consumer wrote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<u32>,
    /// A command that shows the fault by itself, in the words that `spirv-morph hunt` takes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// The name and version of each tool that took part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    #[serde(default, skip_serializing_if = "Symptom::is_plain")]
    pub(crate) symptom: Symptom,
}

impl Fault {
    /// A fault, with what the consumer said of it.
    pub fn new(class: FaultClass, message: impl fmt::Display) -> Self {
        Self(Box::new(FaultDetails {
            class,
            message: message::tidied(&message.to_string()),
            stage: None,
            seed: None,
            inputs: None,
            actual: None,
            device: None,
            output: Vec::new(),
            command: Vec::new(),
            tools: Vec::new(),
            symptom: Symptom::Plain,
        }))
    }

    /// A crash, if a program's output tells of a panic, a failed assertion or a sanitizer's report.
    pub fn crash_in(output: &str) -> Option<Self> {
        let fault = Self::new(FaultClass::Crash, output);
        let is_crash = message::crash_site(&fault.message).is_some()
            || fault.message.lines().any(message::is_sanitizer_report);
        is_crash.then_some(fault)
    }

    /// The message without its warnings and notes: the text to match patterns against.
    pub(crate) fn without_warnings(&self) -> String {
        Vec::from_iter(message::without_warnings(&self.message)).join("\n")
    }
}

/// Leads to what a driver printed, in the message of its crash.
pub(crate) const IT_SAID: &str = "; it said: ";

/// A device's name, without the versions that follow it.
pub(crate) fn device_model(name: &str) -> &str {
    let end = [" (", ","].into_iter().filter_map(|it| name.find(it)).min();
    &name[..end.unwrap_or(name.len())]
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.class)?;
        if let Some(stage) = &self.stage {
            write!(f, " in {stage}")?;
        }
        write!(f, ": {}", self.message)
    }
}

impl std::error::Error for Fault {}
