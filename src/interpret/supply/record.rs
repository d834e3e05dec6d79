//! What a run was given, as data.

use std::collections::BTreeMap;

use super::literal::Literal;
use super::set::{Entry, Given, InputSet, Name, is_derived};
use super::settings::settings;
use super::specialisable::Freedom;
use crate::interpret::bytecode::Declared;
use crate::interpret::entry_run::{EntryRun, describe};
use crate::interpret::inputs::InputRange;
use crate::interpret::place::{Place, Space};
use crate::interpret::program::Program;
use crate::interpret::types::Part;
use crate::interpret::value::Scalar;
use crate::ir::EntryPoint;

impl InputSet {
    /// Adds all that a run of `program` read. `other` is the entry point of a second module, whose
    /// stage inputs count too. The memory that only that one touches holds plain values.
    pub fn add(
        &mut self,
        run: &EntryRun,
        program: &Program,
        other: Option<(&Program, EntryPoint)>,
    ) {
        let mut given = Given {
            seed: Some(run.draw.chosen_seed),
            range: Some(run.draw.range).filter(|&it| it != InputRange::Any),
            settings: (program.lowered(run.entry, &run.specialisation))
                .map(|it| settings(run.draw.launch, &it.bytecode))
                .unwrap_or_default(),
            sizes: run.observed.memory.sizes.clone(),
            values: memory(run),
        };
        let mut add = |name, scalar, bits| {
            let (literal, note) = (Literal::new(scalar, bits), String::new());
            given.values.entry(name).or_insert(Entry { literal, note });
        };
        for &(name, literal) in &run.observed.image_reads.0 {
            add(name, literal.scalar, literal.bits);
        }
        for constant in program
            .survey()
            .specialisable
            .iter()
            .filter(|it| it.freedom > Freedom::None)
        {
            let bits = run
                .specialisation
                .get(&constant.id)
                .unwrap_or(&constant.default);
            add(Name::Specialisation(constant.id), constant.scalar, *bits);
        }
        for (program, entry) in [(program, run.entry)].into_iter().chain(other) {
            let Ok(lowered) = program.lowered(entry, &run.specialisation) else {
                continue;
            };
            let bytecode = &lowered.bytecode;
            for port in bytecode.inputs.iter().filter(|it| !is_derived(it.slot)) {
                let cell = run.supply.port(port, bytecode.group, 0);
                add(Name::Port(port.slot), port.scalar, cell.bits);
            }
        }
        self.parts.push((run.name.to_string(), given));
    }

    /// Drops what it gives to buffers that the runs which it was recorded from do not declare.
    pub fn without_undeclared(mut self, runs: &[EntryRun]) -> Self {
        for ((_, given), run) in self.parts.iter_mut().zip(runs) {
            let is_kept = |space: Space| {
                matches!(space, Space::Physical | Space::Texels)
                    || run.declared.buffers.iter().any(|it| it.space == space)
            };
            given.sizes.retain(|&space, _| is_kept(space));
            given.values.retain(|name, _| match *name {
                Name::Memory(space, _) => is_kept(space),
                _ => true,
            });
        }
        self
    }
}

/// The kind and the name of each scalar that is declared to start at an address.
fn declared_at(
    declared: &Declared,
    space: Space,
    address: u64,
) -> impl Iterator<Item = (Scalar, String)> {
    let buffers = declared.buffers.iter().filter(move |it| it.space == space);
    let (used, unused) = (
        buffers.clone().filter(|it| it.used),
        buffers.filter(|it| !it.used),
    );
    used.chain(unused).filter_map(move |buffer| {
        let path = declared.types.path_to(buffer.ty, address)?;
        let inner = |of, &index| declared.types.byte_part(of, index, u64::MAX);
        let part = path.iter().try_fold(Part::whole(buffer.ty), inner)?;
        let indices = String::from_iter(path.iter().map(|index| format!("[{index}]")));
        let name = buffer
            .name
            .as_deref()
            .unwrap_or("element ")
            .replace(char::is_control, " ");
        let scalar = match declared.types.get(part.ty).scalar {
            Scalar::Bool | Scalar::Empty | Scalar::Handle => return None,
            Scalar::Pointer => Scalar::Unsigned(64),
            scalar => scalar,
        };
        Some((scalar, format!("{name}{indices}").trim().to_owned()))
    })
}

/// The address of a storage image's texel is a hash, so only a comment tells which it is.
fn texel_at(run: &EntryRun, space: Space, address: u64) -> String {
    let place = Place {
        space,
        address,
        scalar: Scalar::Unsigned(32),
    };
    match space {
        Space::Texels => describe(place, &run.declared, &run.observed.texels),
        _ => String::new(),
    }
}

/// Every byte that has an initial value: in scalars as they are declared, or else in words.
fn memory(run: &EntryRun) -> BTreeMap<Name, Entry> {
    let bytes = run.observed.memory.initial_bytes();
    let mut bytes =
        BTreeMap::from_iter(bytes.map(|(space, address, byte)| ((space, address), byte)));
    let mut values = BTreeMap::new();
    while let Some((&(space, address), &first)) = bytes.first_key_value() {
        let addresses = |size: u64| (0..size).map(move |it| (space, address.wrapping_add(it)));
        let bits = |size| {
            addresses(size)
                .rev()
                .try_fold(0, |bits, at| Some(bits << 8 | u64::from(*bytes.get(&at)?)))
        };
        let declared = declared_at(&run.declared, space, address).find_map(|(scalar, note)| {
            Some((
                scalar.bytes(),
                Literal::new(scalar, bits(scalar.bytes())?),
                note,
            ))
        });
        let word = bits(4).filter(|_| address.is_multiple_of(4));
        let (size, literal, note) = declared.unwrap_or_else(|| match word {
            Some(word) => (
                4,
                Literal::new(Scalar::Handle, word),
                texel_at(run, space, address),
            ),
            None => (
                1,
                Literal::new(Scalar::Unsigned(8), first.into()),
                String::new(),
            ),
        });
        for at in addresses(size) {
            bytes.remove(&at);
        }
        values.insert(Name::Memory(space, address), Entry { literal, note });
    }
    values
}
