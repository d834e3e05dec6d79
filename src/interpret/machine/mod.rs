//! Runs an entry point.

mod access;
mod calls;
mod derivative;
mod execute;
mod lookup;
mod loops;
mod nearest;
mod path;
mod relaxed;
mod rounds;
mod schedule;
mod sprint;
mod state;
mod steering;
mod storage_images;
mod subgroup;
mod tangle;
mod trace;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::state::Machine;
pub use self::trace::Trace;
use super::breach::breach;
use super::bytecode::{BufferKind, Bytecode, Declared};
use super::bytes::Bytes;
use super::compare::compare_observed;
use super::delivery::fitted;
use super::entry_name::EntryName;
use super::entry_run::{EntryRun, Observed};
use super::inputs::{Draw, KnownUniform, Specialisation};
use super::interface::Slot;
use super::launch::Launch;
use super::place::{Place, Space};
use super::program::Program;
use super::stop::{Halt, Stop, UndefinedBehaviour};
use super::supply::Supply;
use super::types::{Part, Shape};
use super::verdict::{Difference, Mode, Verdict};
use crate::ir::EntryPoint;

/// About one unit a step, for all the invocations together.
pub const FUEL: u64 = 4_000_000;
/// Besides the spare fuel, a second module gets this much for each unit that the first one used.
const SECOND_FUEL_FACTOR: u64 = 100;

/// Runs an entry point of a first module. Facts prevail over what is supplied.
pub fn run(
    program: &Program,
    entry: EntryPoint,
    supply: Arc<Supply>,
    specialisation: Specialisation,
    known: &[KnownUniform],
    fuel: u64,
) -> EntryRun {
    let lowered = program.lowered(entry, &specialisation);
    let run = |launch| {
        let mut draw = supply.draw;
        draw.launch = match (supply.fit, &lowered) {
            (Some(fit), Ok(lowered)) => fitted(launch, fit, &supply, &lowered.bytecode),
            _ => launch,
        };
        run_from(
            program,
            entry,
            &supply,
            draw,
            specialisation.clone(),
            fuel,
            |bytecode| {
                let mut memory = initial_memory(bytecode, known)?;
                supply.preset(&mut memory)?;
                if supply.lengths != draw.range {
                    let mut longer = draw;
                    longer.range = supply.lengths;
                    access::size_buffers(bytecode, longer, &mut memory);
                }
                memory.supply = Some(supply.clone());
                Ok(memory)
            },
        )
    };
    let Ok(lowered) = &lowered else {
        return run(Launch::SINGLE);
    };
    if let Some(launch) = supply.given_launch(&lowered.bytecode) {
        return run(launch);
    }
    // Ever plainer launches on the same inputs, until the shader is defined for one.
    let mut launch = Launch::of(&lowered.bytecode, supply.draw);
    loop {
        let entry_run = run(launch);
        match entry_run
            .halt()
            .and_then(|it| launch.plainer(&lowered.bytecode, it.stop))
        {
            Some(plainer) => launch = plainer,
            None => return entry_run,
        }
    }
}

/// Runs an entry point on the inputs of an earlier run.
pub fn run_like(program: &Program, entry: EntryPoint, first: &EntryRun) -> EntryRun {
    run_without(program, entry, first, None)
}

/// Runs an entry point of a first module again, from the same memory but in another launch.
pub fn run_in(program: &Program, first: &EntryRun, launch: Launch) -> EntryRun {
    let mut draw = first.draw;
    draw.launch = launch;
    let (specialisation, memory) = (first.specialisation.clone(), &first.observed.memory);
    run_from(
        program,
        first.entry,
        &first.supply,
        draw,
        specialisation,
        FUEL,
        |_| Ok(memory.rewound()),
    )
}

/// As [`run_like`], with one input undefined if there is one to withhold.
fn run_without(
    program: &Program,
    entry: EntryPoint,
    first: &EntryRun,
    withheld: Option<Slot>,
) -> EntryRun {
    let mut draw = first.draw;
    (draw.launch.is_repeat, draw.launch.withheld) = (true, withheld);
    debug_assert_eq!(
        first.halt(),
        None,
        "a run that halted has not drawn all its inputs"
    );
    let fuel = first.spare_fuel + SECOND_FUEL_FACTOR * first.observed.fuel_used;
    run_from(
        program,
        entry,
        &first.supply,
        draw,
        first.specialisation.clone(),
        fuel,
        |_| Ok(first.observed.memory.rewound()),
    )
}

/// Whether `second`, the run of `entry` that repeats `first`, keeps the first's contract.
pub fn check_contract(
    program: &Program,
    entry: EntryPoint,
    first: &EntryRun,
    second: &EntryRun,
) -> Verdict {
    let matters = |slot| {
        let without = run_without(program, entry, first, Some(slot)).observed;
        compare_observed(&second.observed, &without, Mode::Exact, &second.declared) != Verdict::Same
    };
    let breach = second
        .halt()
        .is_none()
        .then(|| breach(first, second, matters));
    breach.flatten().map_or(Verdict::Same, |it| {
        Verdict::Different(Difference::Interface(it))
    })
}

fn run_from(
    program: &Program,
    entry: EntryPoint,
    supply: &Arc<Supply>,
    draw: Draw,
    specialisation: Specialisation,
    fuel: u64,
    memory: impl FnOnce(&Bytecode) -> Result<Bytes, Stop>,
) -> EntryRun {
    let prepared = program
        .lowered(entry, &specialisation)
        .and_then(|lowered| Ok((memory(&lowered.bytecode)?, lowered)));
    let (observed, declared) = match prepared {
        Ok((memory, lowered)) => (
            observe(&lowered.bytecode, supply, draw, fuel, memory),
            lowered.declared.clone(),
        ),
        Err(stop) => {
            let halt = Some(stop.into());
            (
                Observed {
                    halt,
                    ..Observed::default()
                },
                Arc::default(),
            )
        }
    };
    EntryRun {
        name: EntryName::of(program.module(), entry),
        entry,
        supply: supply.clone(),
        draw,
        specialisation,
        declared,
        observed,
        spare_fuel: FUEL,
    }
}

fn initial_memory(bytecode: &Bytecode, known: &[KnownUniform]) -> Result<Bytes, Stop> {
    let Declared { types, buffers, .. } = &bytecode.declared;
    let mut memory = Bytes::default();
    for uniform in known {
        let space = Space::Buffer {
            set: uniform.set,
            binding: uniform.binding,
        };
        let declarations = buffers
            .iter()
            .filter(|it| it.space == space && it.kind == BufferKind::Uniform);
        let mut elements = declarations.filter_map(|buffer| {
            let mut path = uniform.path.iter();
            path.try_fold(Part::whole(buffer.ty), |of, &index| {
                types.byte_part(of, index.into(), u64::MAX)
            })
        });
        if let Some(element) = elements.find(|it| matches!(types.get(it.ty).shape, Shape::Scalar)) {
            let words = uniform.words.iter().take(2).rev();
            let bits = words.fold(0, |bits, &word| bits << 32 | u64::from(word));
            let scalar = types.get(element.ty).scalar;
            memory.preset(
                Place {
                    space,
                    address: element.address,
                    scalar,
                },
                bits,
            )?;
        }
    }
    Ok(memory)
}

/// A race on a `Workgroup` variable is harmless if the run gives the same with that variable
/// always reading as undefined.
fn observe(bytecode: &Bytecode, supply: &Supply, draw: Draw, fuel: u64, memory: Bytes) -> Observed {
    let (mut observed, races) =
        Machine::new(bytecode, supply, draw, fuel, memory, BTreeSet::new()).run();
    if let (Some(site), None) = (races.first_site, observed.halt) {
        let memory = observed.memory.rewound();
        let (without, _) = Machine::new(bytecode, supply, draw, fuel, memory, races.regions).run();
        if compare_observed(&observed, &without, Mode::Exact, &bytecode.declared) != Verdict::Same {
            observed.halt = Some(Halt {
                stop: UndefinedBehaviour::DataRace.into(),
                site: Some(site),
            });
        }
    }
    observed
}
