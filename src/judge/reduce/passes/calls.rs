//! Passes that take functions and parameters away.

use std::collections::BTreeMap;

use super::flow::enclosing_merge;
use super::{Additions, Edit, Parent};
use crate::ir::{Id, Instruction, Op};

/// The positions of the calls of each function, by the position of that.
fn calls(parent: &Parent) -> BTreeMap<usize, Vec<usize>> {
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for (at, call) in parent.code().filter(|it| it.1.opcode == Op::FunctionCall) {
        if let Some(function) = parent.position(call.id_at(0)) {
            calls.entry(function).or_default().push(at);
        }
    }
    calls
}

fn parameters(parent: &Parent, function: usize) -> impl Iterator<Item = (usize, Id)> {
    let lines = (function + 1..).map(|at| (at, parent.line(at)));
    lines
        .take_while(|it| !matches!(it.1.opcode, Op::Label | Op::FunctionEnd))
        .filter_map(|(at, line)| Some((at, line.result?)))
}

fn passing_arguments(parent: &Parent, function: usize, call: &Instruction, edit: Edit) -> Edit {
    let pairs = parameters(parent, function).zip(1..);
    pairs.fold(edit, |edit, ((_, id), at)| edit.rename(id, call.id_at(at)))
}

/// Moves a function that is called once to its call. A return within a construct becomes a break.
pub fn inline(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let inline = |(function, calls): (usize, Vec<usize>)| {
        let (&[at], blocks) = (&calls[..], parent.blocks_in(function)) else {
            return None;
        };
        let (call, entry, end) = (parent.line(at), blocks.first()?, blocks.last()?.lines.end);
        let is_return = |it: &Instruction| matches!(it.opcode, Op::Return | Op::ReturnValue);
        let mut body = parent.listing.lines[entry.lines.start + 1..end].to_vec();
        let value = body.iter().rfind(|it| is_return(it)).map(|it| it.id_at(0));
        for (at, line) in (entry.lines.start + 1..).zip(&mut body) {
            if is_return(line)
                && let Some(merge) = enclosing_merge(parent, at)
            {
                *line = Instruction::branch(merge);
            }
        }
        // If every way returned, the last merge block was not reached.
        if let Some(last) = body.last_mut().filter(|it| it.opcode == Op::Unreachable) {
            *last = Instruction::new(Op::Return);
        }
        if body.iter().filter(|it| is_return(it)).count() > 1 {
            return None;
        }
        let edit = Edit::default().remove_all(function..=end);
        let edit = edit.rename(entry.label, parent.block_at(at)?.label);
        let mut edit = passing_arguments(parent, function, call, edit);
        let exit = body.iter().position(is_return);
        if let Some(value) = value.and_then(Id::non_zero) {
            edit = edit.rename(call.result?, value);
        }
        if exit == Some(body.len() - 1) {
            body.pop();
        } else {
            let rest = additions.fresh();
            if let Some(exit) = exit {
                body[exit] = Instruction::branch(rest);
            }
            body.push(Instruction::untyped(Op::Label, rest));
        }
        Some(edit.set(at, body))
    };
    calls(parent).into_iter().filter_map(inline).collect()
}

/// The same for a function that returns in several places, which keeps its meaning: its body
/// becomes the only case of a switch, and each return a break.
pub fn inline_as_switch(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let inline = |(function, calls): (usize, Vec<usize>)| {
        let (&[at], blocks) = (&calls[..], parent.blocks_in(function)) else {
            return None;
        };
        let (call, entry, end) = (parent.line(at), blocks.first()?, blocks.last()?.lines.end);
        let rest = additions.fresh();
        let switch = Instruction::new(Op::Switch).ids([additions.index(0), entry.label]);
        let (mut body, mut values) = (vec![Instruction::selection_merge(rest), switch], Vec::new());
        for block in blocks {
            body.extend_from_slice(&parent.listing.lines[block.lines.start..block.terminator]);
            let last = parent.line(block.terminator);
            values.extend((last.opcode == Op::ReturnValue).then(|| (last.id_at(0), block.label)));
            body.push(match last.opcode {
                Op::Return | Op::ReturnValue => Instruction::branch(rest),
                _ => last.clone(),
            });
        }
        body.push(Instruction::untyped(Op::Label, rest));
        if !values.is_empty() {
            body.push(Instruction::phi(call.result_type?, call.result?, values));
        }
        let edit = Edit::default().remove_all(function..=end).set(at, body);
        Some(passing_arguments(parent, function, call, edit))
    };
    calls(parent).into_iter().filter_map(inline).collect()
}

/// What used a parameter gets a constant.
pub fn drop_parameters(parent: &Parent, additions: &mut Additions) -> Vec<Edit> {
    let (mut calls, mut edits) = (calls(parent), Vec::new());
    for (function, head) in parent.lines().filter(|it| it.1.opcode == Op::Function) {
        let calls = calls.remove(&function).unwrap_or_default();
        let Some(signature) = parent.definition(head.id_at(1)) else {
            continue;
        };
        for (index, (at, _)) in parameters(parent, function).enumerate() {
            let without = |line: &Instruction| {
                let mut line = line.clone();
                if index + 1 < line.operands.len() {
                    line.operands.remove(index + 1);
                }
                line
            };
            let (mut head, ty) = (head.clone(), additions.shared(without(signature)));
            head.rename_ids(|_| ty);
            let edit = Edit::setting(function, head).remove(at);
            let shorten = |edit: Edit, &at| edit.set(at, [without(parent.line(at))]);
            edits.push(calls.iter().fold(edit, shorten));
        }
    }
    edits
}
