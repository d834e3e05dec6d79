//! Names, decorations and entry points: what mentions an id without using it.

use smallvec::SmallVec;

use super::{
    Decoration, ExecutionModel, Function, Id, Inst, Instruction, Module, Op, Operand, Position,
    Section, Use, spirv,
};

/// One decoration of an id, given directly or through a group.
#[derive(Clone, Copy, Debug)]
pub struct Decorated {
    /// None if the grammar does not know it.
    pub decoration: Option<Decoration>,
    /// The struct member that it applies to.
    pub member: Option<u32>,
    /// Its first parameter, or 0.
    pub value: u32,
    /// The instruction that states it, which targets the group if there is one.
    pub inst: Inst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub inst: Inst,
    /// None if the grammar does not know it.
    pub model: Option<ExecutionModel>,
    pub function: Function,
}

impl Module {
    /// The decorations of an id and of its members, in no particular order.
    pub fn decorations(&self, id: Id) -> SmallVec<[Decorated; 4]> {
        let mut found = SmallVec::new();
        for Use { inst, position } in self.mentions(id) {
            let member = match self.opcode(inst) {
                _ if position == 0 => {
                    found.extend(self.stated_by(inst));
                    continue;
                }
                Op::GroupDecorate => None,
                Op::GroupMemberDecorate => Some(self.word_at(inst, position + 1)),
                _ => continue,
            };
            let of_group = self
                .mentions(self.id_at(inst, 0))
                .filter(|at| at.position == 0);
            let of_group = of_group.filter_map(|at| self.stated_by(at.inst));
            found.extend(of_group.map(|decorated| Decorated {
                member,
                ..decorated
            }));
        }
        found
    }

    #[inline]
    fn stated_by(&self, inst: Inst) -> Option<Decorated> {
        let (member, position) = match self.opcode(inst) {
            Op::Decorate | Op::DecorateId | Op::DecorateString => (None, 1),
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                (Some(self.word_at(inst, 1)), 2)
            }
            _ => return None,
        };
        let decoration = Decoration::from_u32(self.word_at(inst, position));
        Some(Decorated {
            decoration,
            member,
            value: self.word_at(inst, position + 1),
            inst,
        })
    }

    /// What an `OpName` calls an id, unless that is empty.
    pub fn debug_name(&self, id: Id) -> Option<String> {
        let named = self
            .mentions(id)
            .find(|at| self.opcode(at.inst) == Op::Name)?;
        Some(self.string_at(named.inst, 1)).filter(|name| !name.is_empty())
    }

    /// Most ids that are mentioned at all only have a name.
    #[inline]
    pub fn may_be_decorated(&self, id: Id) -> bool {
        self.mentions(id).any(|at| self.opcode(at.inst) != Op::Name)
    }

    #[inline]
    pub fn is_decorated(&self, id: Id) -> bool {
        self.may_be_decorated(id) && !self.decorations(id).is_empty()
    }

    #[inline]
    pub fn has_decoration(&self, id: Id, decoration: Decoration) -> bool {
        self.may_be_decorated(id) && self.decoration_value(id, decoration).is_some()
    }

    /// The first parameter of a decoration of the id itself, or 0 if it has none.
    pub fn decoration_value(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.member_decoration_value(id, None, decoration)
    }

    pub fn member_decoration_value(
        &self,
        id: Id,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<u32> {
        let suits = |it: &Decorated| it.member == member && it.decoration == Some(decoration);
        for Use { inst, position } in self.mentions(id) {
            if let (Op::GroupDecorate | Op::GroupMemberDecorate, 1..) =
                (self.opcode(inst), position)
            {
                return self
                    .decorations(id)
                    .into_iter()
                    .find(suits)
                    .map(|it| it.value);
            }
            if let Some(found) = self.stated_by(inst).filter(|it| position == 0 && suits(it)) {
                return Some(found.value);
            }
        }
        None
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration) {
        let instruction = Instruction::new(Op::Decorate)
            .id(id)
            .literal(decoration as u32);
        self.insert(Position::LastIn(Section::Annotations), instruction);
    }

    /// Gives `to` the decorations of `from` that `keep` accepts, in their order. A group that
    /// `keep` accepts whole gains `to` as a target.
    pub fn copy_decorations(
        &mut self,
        from: Id,
        to: Id,
        keep: impl Fn(Option<Decoration>) -> bool,
    ) {
        if !self.may_be_decorated(from) {
            return;
        }
        let mut mentions: SmallVec<[Use; 4]> = self.mentions(from).collect();
        mentions.sort_unstable_by_key(|at| self.rank(at.inst));
        for Use { inst, position } in mentions {
            let mut stated = match (self.opcode(inst), position) {
                (Op::GroupDecorate, 1..) => self.decorations(self.id_at(inst, 0)),
                (_, 0) => self.stated_by(inst).into_iter().collect(),
                _ => continue,
            };
            if position > 0 && stated.iter().all(|it| keep(it.decoration)) {
                self.modify(inst, |group| group.operands.push(Operand::Id(to)));
                continue;
            }
            stated.sort_unstable_by_key(|it| self.rank(it.inst));
            for decorated in stated.into_iter().filter(|it| keep(it.decoration)) {
                let copy = self.instruction(decorated.inst);
                let copy = self.insert(Position::LastIn(Section::Annotations), copy);
                self.set_id(copy, 0, to);
            }
        }
    }

    /// Removes the names and decorations of an id. In a group, the last target takes its place.
    pub fn strip(&mut self, id: Id) {
        let is_annotation = |module: &Module, at: &Use| match module.opcode(at.inst) {
            Op::GroupDecorate => at.position > 0,
            Op::Name | Op::MemberName => true,
            _ => at.position == 0 && module.stated_by(at.inst).is_some(),
        };
        loop {
            let Some(at) = self.mentions(id).find(|at| is_annotation(self, at)) else {
                return;
            };
            if at.position > 0 && self.words(at.inst).len() > 2 {
                self.modify(at.inst, |group| {
                    group.operands.swap_remove(at.position);
                });
            } else {
                self.remove(at.inst);
            }
        }
    }

    /// Removes an instruction together with the names and decorations of its result.
    pub fn remove_with_annotations(&mut self, inst: Inst) {
        if let Some(id) = self.result(inst) {
            self.strip(id);
        }
        self.remove(inst);
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint> + Clone + '_ {
        self.section(Section::EntryPoints)
            .filter_map(|inst| self.entry_point(inst))
    }

    /// The entry points that name a function.
    pub fn entry_points_of(&self, function: Function) -> impl Iterator<Item = EntryPoint> + '_ {
        self.mentions(self.function_id(function))
            .filter_map(|at| self.entry_point(at.inst))
    }

    fn entry_point(&self, inst: Inst) -> Option<EntryPoint> {
        (self.opcode(inst) == Op::EntryPoint).then_some(())?;
        let model = ExecutionModel::from_u32(self.word_at(inst, 0));
        Some(EntryPoint {
            inst,
            model,
            function: self.function_named(self.id_at(inst, 1))?,
        })
    }

    pub fn is_entry_point(&self, function: Function) -> bool {
        self.entry_points_of(function).next().is_some()
    }

    pub fn interface(&self, entry: EntryPoint) -> impl Iterator<Item = Id> + '_ {
        self.id_operands(entry.inst).skip(1).map(|(_, id)| id)
    }

    pub fn interface_lists(&self, entry: EntryPoint, variable: Id) -> bool {
        self.mentions(variable).any(|at| at.inst == entry.inst)
    }

    /// The instructions that declare an execution mode, for any entry point.
    pub fn execution_modes(&self, mode: spirv::ExecutionMode) -> impl Iterator<Item = Inst> + '_ {
        let declares = move |&inst: &Inst| self.word_at(inst, 1) == mode as u32;
        self.section(Section::ExecutionModes).filter(declares)
    }
}
