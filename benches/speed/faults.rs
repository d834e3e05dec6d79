//! How long a default hunt takes to meet each wrong rule of the reference material's optimiser.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::Fallible;
use crate::clock::{cpu_time, ended_children_time};
use crate::material::Material;
use crate::programs::Faulty;
use crate::table::{Line, Table, median, time};
use crate::watched::{End, Watched};

const MOST_VARIANTS: u64 = 2000;

pub fn measure(material: &Material, table: &mut Table) -> Fallible<()> {
    let scratch = tempfile::tempdir()?;
    let faulty = Faulty::build(material, scratch.path())?;
    let (mut times, mut each) = (Vec::new(), Vec::new());
    for rule in &faulty.rules {
        let (modules, is_met) = (AtomicUsize::new(0), AtomicBool::new(false));
        let hear = &|end| {
            modules.fetch_add(1, Relaxed);
            is_met.fetch_or(end == End::Failed, Relaxed);
            end != End::Failed
        };
        let (consumer, start) = (&faulty.with(rule)?, cpu_time() + ended_children_time());
        Watched { consumer, hear }.hunt(MOST_VARIANTS)?;
        let seconds = (cpu_time() + ended_children_time() - start).as_secs_f64();
        times.extend(is_met.load(Relaxed).then_some(seconds));
        each.push(match is_met.into_inner() {
            true => format!("{rule} {} ({})", time(seconds), modules.into_inner()),
            false => format!("{rule} never"),
        });
    }
    let (met, all) = (times.len(), faulty.rules.len());
    let longest = time(times.iter().copied().fold(0.0, f64::max));
    table.line(Line {
        work: format!("Until a hunt meets a wrong rule, for each of {all}"),
        measured: format!(
            "{met} are met: median {}, at most {longest}",
            time(median(times))
        ),
        goal: format!("all, in {MOST_VARIANTS} variants"),
        is_met: met == all,
        ..Line::default()
    });
    table.note(format!(
        "The time to each wrong rule, with the modules that were tried, originals included: {}.",
        each.join(", ")
    ));
    Ok(())
}
