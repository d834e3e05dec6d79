//! Puts declarations in order, so that modules which differ only in that become the same.

use rustc_hash::FxHashSet;

use super::listing::{Listing, definitions_in, is_opaque, start_of_code, start_of_types};
use crate::ir::{Id, Instruction, Op};

const GENERATOR: usize = 2;

/// How far a module is known to fail after it is put in order. Its candidates are kept so.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    AsGiven,
    /// The ids leave no gaps.
    Gapless,
    /// They count up from 1.
    Compact,
    /// Besides, each declaration stands where its first use puts it.
    Canonical,
}

impl Order {
    pub fn of(listing: &Listing) -> Self {
        match listing.is_compact() {
            false if listing.has_gaps() => Self::AsGiven,
            false => Self::Gapless,
            true if Self::Canonical.impose(listing.clone()) == *listing => Self::Canonical,
            true => Self::Compact,
        }
    }

    pub fn impose(self, mut listing: Listing) -> Listing {
        let is_canonical = self == Self::Canonical && !listing.lines.iter().any(is_opaque);
        if is_canonical {
            listing.header[GENERATOR] = 0;
            let code = &listing.lines[start_of_code(&listing.lines)..];
            let used = Vec::from_iter(code.iter().flat_map(ids_in));
            sort_globals(&mut listing, &used);
        }
        match self {
            Self::AsGiven => {}
            Self::Gapless => listing.close_gaps(),
            Self::Compact | Self::Canonical => listing.renumber(),
        }
        if is_canonical {
            sort_preamble(&mut listing.lines);
        }
        listing
    }
}

fn ids_in(line: &Instruction) -> impl Iterator<Item = Id> {
    let operands = line.id_operands().map(|it| it.1);
    line.result_type.into_iter().chain(operands)
}

/// Moves each global that is used too early up to its first user.
pub fn define_before_use(listing: &mut Listing) {
    sort_globals(listing, &[]);
}

/// Each comes after what it needs: `first` in their order, and then the others in theirs.
fn sort_globals(listing: &mut Listing, first: &[Id]) {
    let range = start_of_types(&listing.lines)..start_of_code(&listing.lines);
    let globals = listing.lines.get(range.clone()).unwrap_or_default();
    let forward = globals
        .iter()
        .filter(|it| it.opcode == Op::TypeForwardPointer);
    let forward = FxHashSet::from_iter(forward.map(|it| it.id_at(0)));
    // A line without a result holds for those that follow it.
    let first = match globals.iter().all(|it| it.result.is_some()) {
        true => first,
        false => &[],
    };
    let positions = definitions_in(globals);
    let position = |id: Id| positions.get(&id).copied();
    let roots = first.iter().filter_map(|&it| position(it));
    let (mut is_met, mut sorted) = (vec![false; globals.len()], Vec::new());
    for root in roots.chain(0..globals.len()) {
        let mut path = Vec::from_iter((!is_met[root]).then_some(root));
        while let Some(&at) = path.last() {
            is_met[at] = true;
            let needs = ids_in(&globals[at]).filter(|it| !forward.contains(it));
            match needs.filter_map(position).find(|&it| !is_met[it]) {
                Some(need) => path.push(need),
                None => sorted.extend(path.pop()),
            }
        }
    }
    if !sorted.is_sorted() {
        let sorted = Vec::from_iter(sorted.into_iter().map(|at| globals[at].clone()));
        listing.lines.splice(range, sorted);
    }
}

/// Capabilities, interfaces and decorations.
fn sort_preamble(lines: &mut [Instruction]) {
    let section = |line: &Instruction| match line.opcode {
        Op::MemberDecorate => Op::Decorate,
        opcode => opcode,
    };
    let words = |it: &Instruction| Vec::from_iter(it.operands.iter().map(|it| it.word()));
    for run in lines.chunk_by_mut(|a, b| section(a) == section(b)) {
        match section(&run[0]) {
            Op::Capability | Op::Decorate => {
                run.sort_by_cached_key(|it| (it.word_at(0), it.opcode as u32, words(it)));
            }
            Op::EntryPoint => run.iter_mut().for_each(|entry| {
                let listed = entry.id_operands().nth(1).map(|it| it.0);
                let listed = listed.unwrap_or(entry.operands.len());
                entry.operands[listed..].sort_by_key(|it| it.word());
            }),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::validate::assemble;

    #[test]
    fn ids_without_gaps_are_not_yet_in_order() {
        // The assembler numbers each id where it is first named.
        let text = r#"OpCapability Shader OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main" %void = OpTypeVoid %fn = OpTypeFunction %void
            %main = OpFunction %void None %fn %entry = OpLabel OpReturn OpFunctionEnd"#;
        let listing = Listing::read(&assemble(text, (1, 0)).unwrap()).unwrap();
        assert!(Order::of(&listing) == Order::Gapless);
        let mut spread = listing.clone();
        spread.header[3] += 5;
        assert!(Order::of(&spread) == Order::AsGiven);
        assert!(Order::Gapless.impose(spread) == listing);
        assert!(Order::of(&Order::Compact.impose(listing)) >= Order::Compact);
    }
}
