//! The forms in which a subcommand gives its results, besides text for a person.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use spirv_morph::campaign::Results;

use crate::error::{Error, InFile, is_dash};
use crate::files::{check_is_no_input, is_same_file, write_files};
use crate::terminal::print;

#[derive(clap::Args)]
pub struct ResultsFlags {
    /// Print the results as JSON, in place of text
    #[arg(long)]
    pub json: bool,
    /// Write them to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary to this file as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl ResultsFlags {
    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.junit.iter().chain(&self.markdown)
    }

    /// Refuses before a long run what writing would refuse after it.
    pub fn check(&self) -> Result<(), Error> {
        for path in self.files() {
            if is_dash(path) {
                return Err(Error::Usage(
                    "--junit and --markdown take a file, not -".into(),
                ));
            }
            if path.is_dir() {
                return Err("it is a folder").in_file(path);
            }
            check_is_no_input(path)?;
        }
        match (&self.junit, &self.markdown) {
            (Some(junit), Some(markdown)) if is_same_file(junit, markdown) => {
                Err("the XML and the Markdown cannot both go there").in_file(junit)
            }
            _ => Ok(()),
        }
    }

    /// The same, for a run that writes `output` too.
    pub fn check_beside(&self, output: &Path) -> Result<(), Error> {
        match self.json && is_dash(output) || self.files().any(|it| is_same_file(it, output)) {
            true => Err(Error::Usage(format!(
                "the results cannot go to {} too",
                output.display()
            ))),
            false => self.check(),
        }
    }

    /// Prints `text` or the JSON, and writes the files. Their folders are made if need be.
    pub fn give(&self, text: impl Display, results: impl FnOnce() -> Results) -> Result<(), Error> {
        if !self.json {
            print(text)?;
        }
        if !self.json && self.files().next().is_none() {
            return Ok(());
        }
        let results = results();
        if self.json {
            print(results.to_json())?;
        }
        for folder in self.files().filter_map(|it| it.parent()) {
            fs::create_dir_all(folder).in_file(folder)?;
        }
        let junit = self.junit.clone().map(|it| (it, results.to_junit().into()));
        let markdown = self
            .markdown
            .clone()
            .map(|it| (it, results.to_markdown().into()));
        write_files(junit.into_iter().chain(markdown))
    }
}
