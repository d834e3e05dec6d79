//! The consumer's share of a default hunt's processor time, on the variants that pass.

use std::sync::Mutex;
use std::time::Duration;

use spirv_morph::Corpus;
use spirv_morph::consumer::{Command, Consumer, Device};

use crate::Fallible;
use crate::clock::{children_time, cpu_time};
use crate::material::Material;
use crate::programs::SPIRV_MORPH;
use crate::table::{Line, Table, time};
use crate::watched::{End, Watched};

const LEAST_SHARE: f64 = 0.8;

pub fn of_spirv_opt(_: &Material, table: &mut Table) -> Fallible<()> {
    let command = Command::new(["spirv-opt", "-O", "{}", "-o", "{out}"])?;
    measure("`hunt -- spirv-opt -O`", &command, 400, table)
}

/// All that the process which holds the driver does counts as the driver's.
pub fn of_device(_: &Material, table: &mut Table) -> Fallible<()> {
    let device = Device::new(SPIRV_MORPH, ["vulkan-worker"]);
    measure("`hunt --device vulkan`", &device, 200, table)
}

#[derive(Default)]
struct Account {
    modules: usize,
    passed: u32,
    /// Our time and the consumer's: up to the last module, and on the variants that passed.
    clocks: [Duration; 2],
    spent: [Duration; 2],
}

fn measure(name: &str, consumer: &dyn Consumer, variants: u64, table: &mut Table) -> Fallible<()> {
    children_time()?;
    let (account, originals) = (
        Mutex::new(Account::default()),
        Corpus::built_in().iter().len(),
    );
    let hear = &|end| {
        let account = &mut *account.lock().expect("no other thread has it");
        let ours = cpu_time();
        let theirs = children_time().unwrap_or(account.clocks[1]);
        account.modules += 1;
        // The first variant also pays for the donors.
        if account.modules > originals + 1 && end == End::Passed {
            account.passed += 1;
            account.spent[0] += ours - account.clocks[0];
            account.spent[1] += theirs.saturating_sub(account.clocks[1]);
        }
        account.clocks = [cpu_time(), theirs];
        true
    };
    Watched { consumer, hear }.hunt(variants)?;
    let Account { passed, spent, .. } = account.into_inner()?;
    let [ours, theirs] = spent.map(|it| it.as_secs_f64() / f64::from(passed));
    let share = theirs / (ours + theirs);
    table.line(Line {
        work: format!("The consumer's share of {name}: {passed} variants that pass"),
        measured: format!(
            "{:.0}%: {}, and we add {}",
            100.0 * share,
            time(theirs),
            time(ours)
        ),
        goal: format!("at least {}%", 100.0 * LEAST_SHARE),
        is_met: share >= LEAST_SHARE,
        ..Line::default()
    });
    Ok(())
}
