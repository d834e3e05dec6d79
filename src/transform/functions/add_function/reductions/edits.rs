//! The ways to make a body smaller. What an edit leaves dangling is repaired afterwards.

use rustc_hash::FxHashMap;

use super::super::body::{Body, BodyBlock, values_in};
use super::super::flow::Flow;
use super::repair::Substitutes;
use crate::ir::{Operand, is_merge, is_terminator};
use crate::transform::prelude::*;

/// Takes a candidate, and tells whether it was any good.
type Offer<'a> = &'a mut dyn FnMut(Body) -> bool;

/// Numbers the edits, and makes only those that are asked for, as each copies the whole body.
pub struct Edits<'a> {
    first: usize,
    next: usize,
    /// How many more good candidates are wanted.
    wanted: usize,
    /// As [`Offer`], with the number of the edit.
    take: &'a mut dyn FnMut(usize, Body) -> bool,
}

impl<'a> Edits<'a> {
    pub fn new(first: usize, wanted: usize, take: &'a mut dyn FnMut(usize, Body) -> bool) -> Self {
        Self {
            first,
            next: 0,
            wanted,
            take,
        }
    }

    /// One edit, whose later candidates depend on how the earlier ones fared.
    fn any_of(&mut self, make: impl FnOnce(Offer)) {
        let number = self.next;
        self.next += 1;
        if number >= self.first && self.wanted > 0 {
            make(&mut |body| {
                let is_good = (self.take)(number, body);
                self.wanted = self.wanted.saturating_sub(is_good.into());
                is_good
            });
        }
    }

    fn one(&mut self, make: impl FnOnce() -> Body) {
        self.any_of(|offer| {
            offer(make());
        });
    }
}

pub fn offer_all(body: &Body, substitutes: &Substitutes, edits: &mut Edits) {
    edits.any_of(|offer| return_at_once(body, substitutes, offer));
    skip_constructs(body, edits);
    remove_arms(body, edits);
    // The repair alone drops unreachable blocks.
    edits.one(|| body.clone());
    merge_blocks(body, edits);
    remove_unused(body, edits);
    replace_operands(body, substitutes, edits);
}

fn edited(body: &Body, edit: impl FnOnce(&mut Body)) -> Body {
    let mut body = body.clone();
    edit(&mut body);
    body
}

fn return_at_once(body: &Body, substitutes: &Substitutes, offer: Offer) {
    let ty = body.return_type();
    let void = (substitutes.cx.ty(ty) == Type::Void).then(|| Instruction::new(Op::Return));
    let values = substitutes
        .of(ty)
        .map(|it| Instruction::new(Op::ReturnValue).id(it));
    let mut exits = void
        .into_iter()
        .chain(values)
        .chain([Instruction::new(Op::Unreachable)]);
    exits.any(|exit| {
        offer(edited(body, |body| {
            body.blocks.truncate(1);
            body.blocks[0].code = vec![exit];
        }))
    });
}

/// Ends a block in a plain branch, with or without its merge instruction.
fn branching(body: &Body, number: usize, target: Id, keeps_merge: bool) -> Body {
    edited(body, |body| {
        let block = &mut body.blocks[number];
        let dropped = 1 + usize::from(block.merge().is_some() && !keeps_merge);
        block.code.truncate(block.code.len() - dropped);
        block.code.push(Instruction::branch(target));
    })
}

fn skip_constructs(body: &Body, edits: &mut Edits) {
    for (number, header) in body.blocks.iter().enumerate() {
        if let Some(merge) = header.construct_labels().next() {
            edits.one(|| branching(body, number, merge, false));
        }
    }
}

fn remove_arms(body: &Body, edits: &mut Edits) {
    for (number, block) in body.blocks.iter().enumerate() {
        if block.ends_in(Op::BranchConditional) {
            for target in block.targets() {
                edits.one(|| branching(body, number, target, block.loop_merge().is_some()));
            }
        } else if let Some(switch) = block.terminator().filter(|it| it.opcode == Op::Switch) {
            let last = block.code.len() - 1;
            let labels: Vec<usize> = switch.id_operands().skip(1).map(|it| it.0).collect();
            for pair in labels.windows(2) {
                edits.one(|| {
                    edited(body, |body| {
                        body.blocks[number].code[last]
                            .operands
                            .drain(pair[0] + 1..=pair[1]);
                    })
                });
            }
            if let Some(merge) = block.construct_labels().next() {
                edits.one(|| {
                    edited(body, |body| {
                        body.blocks[number].code[last].operands[1] = Operand::Id(merge);
                    })
                });
            }
        }
    }
}

fn merge_blocks(body: &Body, edits: &mut Edits) {
    let Ok(flow) = Flow::of(body) else { return };
    for (second, block) in body.blocks.iter().enumerate() {
        let &[first] = &flow.predecessors[second][..] else {
            continue;
        };
        let is_named = body
            .blocks
            .iter()
            .flat_map(BodyBlock::construct_labels)
            .any(|it| it == block.label);
        let above = &body.blocks[first];
        if is_named || first >= second || !above.ends_in(Op::Branch) || above.merge().is_some() {
            continue;
        }
        let values = block
            .phis()
            .filter_map(|phi| Some((phi.result?, phi.id_at(0))));
        let renames: IdPairs = values.chain([(block.label, above.label)]).collect();
        edits.one(|| {
            edited(body, |body| {
                let tail = body.blocks.remove(second).code;
                let code = &mut body.blocks[first].code;
                code.pop();
                code.extend(tail.into_iter().filter(|it| it.opcode != Op::Phi));
                for inst in body.code_mut() {
                    *inst = inst.clone().map_ids(|id| renames.rename(id));
                }
            })
        });
    }
}

fn use_counts<'b>(code: impl Iterator<Item = &'b Instruction>) -> FxHashMap<Id, usize> {
    let mut counts = FxHashMap::default();
    for (_, id) in code.flat_map(values_in) {
        *counts.entry(id).or_default() += 1;
    }
    counts
}

/// First all that is computed in vain, then ever shorter runs that nothing outside them uses.
fn remove_unused(body: &Body, edits: &mut Edits) {
    let uses = use_counts(body.code());
    edits.one(|| {
        edited(body, |body| {
            let mut uses = uses.clone();
            for block in body.blocks.iter_mut().rev() {
                block.code.reverse();
                block.code.retain(|inst| {
                    let is_used = inst
                        .result
                        .is_none_or(|id| uses.get(&id).is_some_and(|&it| it > 0));
                    for (_, id) in values_in(inst).filter(|_| !is_used) {
                        uses.entry(id).and_modify(|count| *count -= 1);
                    }
                    is_used
                });
                block.code.reverse();
            }
        })
    });

    let is_removable = |inst: &&Instruction| !is_merge(inst.opcode) && !is_terminator(inst.opcode);
    let removable = |block: &BodyBlock| block.code.iter().take_while(is_removable).count();
    let longest = body
        .blocks
        .iter()
        .map(removable)
        .max()
        .unwrap_or(0)
        .next_power_of_two();
    for length in (0..=longest.ilog2()).rev().map(|power| 1 << power) {
        for (number, block) in body.blocks.iter().enumerate() {
            let runs = block.code[..removable(block)].chunks(length).enumerate();
            // A shorter run comes again with the next length.
            for (index, run) in runs.filter(|it| it.1.len() * 2 > length) {
                let inside = use_counts(run.iter());
                if run
                    .iter()
                    .filter_map(|it| it.result)
                    .all(|id| uses.get(&id) == inside.get(&id))
                {
                    edits.one(|| {
                        edited(body, |body| {
                            body.blocks[number]
                                .code
                                .drain(index * length..index * length + run.len());
                        })
                    });
                }
            }
        }
    }
}

/// All uses of a result at once, or one by one where no substitute suits them all.
fn replace_operands(body: &Body, substitutes: &Substitutes, edits: &mut Edits) {
    let mut uses = FxHashMap::<Id, Vec<(usize, usize, usize)>>::default();
    for (number, block) in body.blocks.iter().enumerate() {
        for (index, inst) in block.code.iter().enumerate() {
            for (position, id) in values_in(inst) {
                uses.entry(id).or_default().push((number, index, position));
            }
        }
    }
    for block in body.blocks.iter().rev() {
        for (id, ty) in block
            .code
            .iter()
            .rev()
            .filter_map(|it| it.result.zip(it.result_type))
        {
            let Some(places) = uses.get(&id) else {
                continue;
            };
            edits.any_of(|offer| {
                let mut replace = |places: &[(usize, usize, usize)]| {
                    substitutes.of(ty).any(|value| {
                        offer(edited(body, |body| {
                            for &(number, index, position) in places {
                                body.blocks[number].code[index].operands[position] =
                                    Operand::Id(value);
                            }
                        }))
                    })
                };
                if !replace(places) && places.len() > 1 {
                    for place in places {
                        replace(&[*place]);
                    }
                }
            });
        }
    }
}
