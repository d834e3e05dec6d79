//! A consumer under its conditions: the one place where a module is tried.

use super::contract::Consumer;
use super::error::Error;
use super::trial::{Checks, Conditions, Specimen, Stop, Traces, Trial};
use crate::judge::Fault;
use crate::module::{Shader, ValidationError};

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub consumer: &'a dyn Consumer,
    pub conditions: &'a Conditions,
}

/// What a consumer made of a module.
#[derive(Debug)]
pub(crate) enum Response {
    Accepted(Checks),
    /// With the reason.
    Unsupported(String),
    Failed(Fault),
}

/// A shader that does nothing, and that any consumer should take.
pub(crate) fn empty_shader() -> Result<Shader, Error> {
    const TEXT: &str = "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd";
    Shader::from_bytes(TEXT.as_bytes()).map_err(Error::UnreadableVariant)
}

impl Subject<'_> {
    pub fn try_on(&self, specimen: Specimen) -> Result<Response, Error> {
        self.try_for(specimen, None)
    }

    /// If the run shows several faults, `wanted` is preferred. Without it, one that is not known is.
    pub fn try_for(&self, specimen: Specimen, wanted: Option<&Fault>) -> Result<Response, Error> {
        let mut trial = Trial::new(specimen, self.conditions, wanted);
        self.respond(&mut trial, None)
    }

    /// As [`Self::try_for`], with what the run wrote. With `passes`, only those are run.
    pub fn trace(
        &self,
        specimen: Specimen,
        wanted: &Fault,
        passes: Option<&[String]>,
    ) -> Result<(Response, Traces), Error> {
        let mut trial = Trial::new(specimen, self.conditions, Some(wanted));
        trial.traces = Some(Traces::default());
        let response = self.respond(&mut trial, passes)?;
        Ok((response, trial.traces.unwrap_or_default()))
    }

    fn respond(&self, trial: &mut Trial, passes: Option<&[String]>) -> Result<Response, Error> {
        self.check_cancel()?;
        let outcome = match passes {
            Some(passes) => self.consumer.consume_with_passes(passes, trial),
            None => self.consumer.consume(trial),
        };
        match outcome {
            Ok(()) => Ok(Response::Accepted(std::mem::take(&mut trial.checks))),
            Err(Stop::Unsupported(reason)) => Ok(Response::Unsupported(reason)),
            Err(Stop::Fault(fault)) if self.conditions.policy.is_unsupported(&fault) => {
                Ok(Response::Unsupported(fault.without_warnings()))
            }
            Err(Stop::Fault(fault)) => Ok(Response::Failed(fault)),
            Err(Stop::Error(error)) => self.check_cancel().and(Err(error)),
        }
    }

    /// The specimen's fault, if it has one like `wanted`.
    pub fn shows(&self, specimen: Specimen, wanted: &Fault) -> Result<Option<Fault>, Error> {
        Ok(match self.try_for(specimen, Some(wanted))? {
            Response::Failed(fault) if self.conditions.policy.are_alike(wanted, &fault) => {
                Some(fault)
            }
            _ => None,
        })
    }

    /// Why a module is not known to be valid. A consumer is never blamed for such a one.
    pub fn objection_to(&self, specimen: Specimen) -> Result<Option<ValidationError>, Error> {
        use ValidationError::{Invalid, TooLarge, TooNew};
        let environment = specimen.case.original.environment();
        match self
            .conditions
            .validator
            .validate(specimen.module, environment)
        {
            Ok(()) => Ok(None),
            Err(error @ (Invalid { .. } | TooNew { .. } | TooLarge { .. })) => Ok(Some(error)),
            Err(error) => self.check_cancel().and(Err(Error::Validator(error))),
        }
    }

    /// What cancels may also end an installed validator, so an error after it means nothing more.
    pub fn check_cancel(&self) -> Result<(), Error> {
        match self.conditions.cancel.is_cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }
}
