//! Hunting for a consumer's faults, and keeping each as a folder that shows it by itself.
//!
//! ```
//! use spirv_morph::campaign::{Campaign, Conclusion, Hunt};
//! use spirv_morph::{Corpus, Fault, FaultClass};
//!
//! let (name, shader) = Corpus::built_in().iter().map(|(a, b)| (a.to_owned(), b.clone())).next().unwrap();
//! let most = shader.to_words().len();
//! let compile = |words: &[u32]| match words.len() > most {
//!     true => Err(Fault::new(FaultClass::Rejection, "too long")),
//!     false => Ok(words.to_vec()),
//! };
//!
//! let folder = tempfile::tempdir()?;
//! let mut campaign = Campaign::new(folder.path());
//! campaign.reduces = false;
//! let mut hunt = Hunt::default();
//! hunt.corpus = Corpus::from_iter([(name, shader)]);
//! (hunt.seed, hunt.variants) = (Some(1), Some(3));
//!
//! let summary = hunt.run(&compile, &campaign)?;
//! assert_eq!(summary.conclusion, Conclusion::Found);
//! assert_eq!(summary.findings[0].signature.to_string(), "rejection: too long");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allowed;
mod bench;
mod blame;
mod document;
mod fate;
mod finding;
mod hunt;
mod investigate;
mod keep;
mod ledger;
mod merge;
mod options;
mod page;
mod ranking;
mod recheck;
mod reduce;
mod reduce_stored;
mod refine;
mod regroup;
mod results;
mod shard;
mod summary;
mod tally;
mod triage;

pub use fate::Fate;
pub use finding::Finding;
pub use hunt::{Hunt, random_seed};
pub use merge::Merge;
pub use options::{Campaign, Event, Observer};
pub use recheck::{Recheck, Rechecked};
pub use reduce::{Reduce, Reduced};
pub use reduce_stored::Reductions;
pub use results::Results;
pub use shard::{Shard, ShardError};
pub use summary::{Conclusion, Listed, Summary};
pub use tally::{Progress, Tally};
pub use triage::triage;

pub use crate::consumer::Error;
