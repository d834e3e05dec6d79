//! Whether a hunt's memory and rate stay flat over ten times the usual length. Its consumer has a
//! wrong rule, so failures go on being explained and counted.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::time::Duration;

use spirv_morph::campaign::{Campaign, Event, Hunt};

use crate::Fallible;
use crate::clock::cpu_time;
use crate::material::Material;
use crate::memory::own_megabytes;
use crate::programs::Faulty;
use crate::table::{Line, Table, time};

const USUAL_VARIANTS: u64 = 2000;
const PARTS: u64 = 10;
const MOST_GROWTH: f64 = 1.25;

struct Reading {
    variants: u64,
    clock: Duration,
    megabytes: f64,
}

pub fn measure(material: &Material, table: &mut Table) -> Fallible<()> {
    own_megabytes("VmRSS")?;
    let (scratch, readings) = (tempfile::tempdir()?, Mutex::new(Vec::new()));
    let faulty = Faulty::build(material, scratch.path())?;
    let observer = |event: Event| {
        let mut readings = readings.lock().expect("a reading does not panic");
        if let Event::Progress(progress) = event
            && progress.tried_now >= (readings.len() as u64 + 1) * USUAL_VARIANTS
        {
            readings.push(Reading {
                variants: progress.tried_now,
                clock: cpu_time(),
                megabytes: own_megabytes("VmRSS").unwrap_or(f64::NAN),
            });
        }
    };
    let (mut campaign, mut hunt) = (Campaign::new(scratch.path().join("found")), Hunt::default());
    (campaign.jobs, campaign.observer) = (NonZeroUsize::MIN, &observer);
    (hunt.seed, hunt.variants) = (Some(1), Some(PARTS * USUAL_VARIANTS));
    let rule = faulty.rules.first().ok_or("the optimiser has no rule")?;
    hunt.run(&faulty.with(rule)?, &campaign)?;

    // The first part holds the start and the reduction, so the second is the one to go by.
    let parts = Vec::from_iter(readings.into_inner()?.windows(2).map(|it| {
        let seconds = (it[1].clock - it[0].clock).as_secs_f64();
        [
            seconds / (it[1].variants - it[0].variants) as f64,
            it[1].megabytes,
        ]
    }));
    let (early, late) = parts
        .first()
        .zip(parts.last())
        .ok_or("the hunt ended early")?;
    let mut line = |what: &str, column: usize, show: fn(f64) -> String| {
        let growth = late[column] / early[column];
        table.line(Line {
            work: format!(
                "{what} in a hunt of {} variants: its last tenth against its second",
                PARTS * USUAL_VARIANTS
            ),
            measured: format!("{} against {}", show(late[column]), show(early[column])),
            ratio: Some(growth),
            goal: format!("at most {MOST_GROWTH}"),
            is_met: growth <= MOST_GROWTH,
            ..Line::default()
        });
    };
    line("Our time for a variant", 0, time);
    line("Memory", 1, |it| format!("{it:.0} MB"));
    Ok(())
}
