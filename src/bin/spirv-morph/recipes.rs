//! `spirv-morph recipes`, and the flags by which other subcommands take a command or a recipe.

use std::ffi::OsString;
use std::path::PathBuf;

use spirv_morph::Profile;
use spirv_morph::consumer::{Command, Recipe};

use crate::error::{Error, Status};
use crate::files::protect;
use crate::terminal::{print, warn};

#[derive(clap::Args)]
pub struct Arguments {
    /// The one to print, to copy and change [default: list them]
    #[arg(value_name = "NAME")]
    name: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Status, Error> {
    match &arguments.name {
        Some(name) => print(Recipe::load(name)?.text())?,
        None => {
            let line = |(name, recipe): (_, Recipe)| format!("{name:18}{}\n", recipe.about());
            print(String::from_iter(Recipe::built_in().map(line)))?;
        }
    }
    Ok(Status::Success)
}

#[derive(clap::Args)]
pub struct RecipeFlags {
    /// The compiler to test, in place of a command: a name that `recipes` lists, or a file
    #[arg(long, value_name = "NAME|FILE", conflicts_with_all = ["command", "device"])]
    recipe: Option<PathBuf>,
    /// What {passes} in the command stands for, with commas between. A finding then names the first
    /// that goes wrong. Those of spirv-opt need not be told
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true,
        requires = "command",
        conflicts_with = "recipe"
    )]
    passes: Vec<String>,
}

impl RecipeFlags {
    /// The command of the recipe or of `words`, if there is either, and the recipe's profile.
    pub fn command(&self, words: &[OsString]) -> Result<(Option<Command>, Profile), Error> {
        let Some(recipe) = self.load()? else {
            return Ok((self.typed(words)?, Profile::default()));
        };
        recipe.find_programs()?;
        Ok((Some(recipe.command()), recipe.profile()))
    }

    /// For stored findings, which a missing program leaves unchecked.
    pub fn command_even_if_missing(
        &self,
        words: &[OsString],
    ) -> Result<(Option<Command>, Profile), Error> {
        let Some(recipe) = self.load()? else {
            return Ok((self.typed(words)?, Profile::default()));
        };
        recipe.find_programs().unwrap_or_else(warn);
        Ok((Some(recipe.command()), recipe.profile()))
    }

    fn load(&self) -> Result<Option<Recipe>, Error> {
        self.recipe.iter().for_each(protect);
        Ok(self.recipe.as_deref().map(Recipe::load).transpose()?)
    }

    fn typed(&self, words: &[OsString]) -> Result<Option<Command>, Error> {
        let command = (!words.is_empty()).then(|| Command::with_passes(words, &self.passes));
        Ok(command.transpose()?)
    }
}
