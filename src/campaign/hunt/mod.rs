//! Trying a consumer on the originals of a corpus, and then on their variants.

mod originals;
mod positions;
mod remembered;
mod run;
mod variants;

pub use run::{Hunt, random_seed};
