//! Drives the transformations: chooses them, replays them, and finds the few that matter.

pub mod corpus;
pub mod generate;
pub mod profile;
mod render_red;
pub mod replay;
pub mod shrink;
mod synthesizer;

pub use corpus::{Corpus, CorpusError};
pub use generate::Generator;
pub use profile::{Profile, ProfileError, Unsupported};
pub use render_red::RenderRedError;
pub use replay::{Outcome, Replay, Replayer, StepNote};
pub use shrink::{Judgement, ShrinkError, ShrinkTest, Shrinker, Shrunk};
pub use synthesizer::{Originals, Synthesizer, UnknownOriginals};
