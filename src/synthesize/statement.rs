//! The kinds of statement, and how often each is written.

use super::dice::Dice;
use super::writer::Writer;

/// Of one statement of `main`, with those of the functions that it brings.
const MOST_NESTED: u32 = 7;
const MOST_DEPTH: u32 = 3;

struct Kind {
    /// Gives none, having written nothing of note, if it has no place here.
    write: fn(&mut Writer) -> Option<()>,
    /// At the top of `main`, and anywhere else.
    weights: [u32; 2],
    is_construct: bool,
}

const fn simple(write: fn(&mut Writer) -> Option<()>, weights: [u32; 2]) -> Kind {
    Kind {
        write,
        weights,
        is_construct: false,
    }
}

const fn construct(write: fn(&mut Writer) -> Option<()>, weights: [u32; 2]) -> Kind {
    Kind {
        write,
        weights,
        is_construct: true,
    }
}

const KINDS: &[Kind] = &[
    simple(|it| it.compute(), [130, 24]),
    simple(|it| it.pairs(), [170, 3]),
    simple(|it| it.folds(), [16, 0]),
    simple(|it| it.use_pipeline(), [50, 4]),
    simple(|it| it.observe_one_pending().then_some(()), [6, 14]),
    simple(|it| it.assign(), [0, 12]),
    simple(|it| it.access_memory(), [48, 14]),
    simple(|it| it.call_for_effect(), [4, 3]),
    simple(|it| it.use_atomics(), [16, 3]),
    simple(|it| it.exchange(), [24, 8]),
    simple(|it| it.use_variable_pointers(), [16, 2]),
    simple(|it| it.conditional_exit(), [0, 12]),
    construct(|it| it.selection(), [16, 20]),
    construct(|it| it.switch(), [10, 6]),
    construct(|it| it.repeat(), [18, 7]),
    construct(|it| it.sweeps(), [14, 2]),
    construct(|it| it.early_return(), [1, 0]),
    construct(|it| it.discard(), [16, 3]),
];

impl Writer<'_> {
    pub fn choose_statements(&mut self) {
        let shares = KINDS.iter().map(|_| self.dice.pick(&[0, 1, 2, 2, 2, 3, 6]));
        self.statement_weights = shares.collect();
        // Every shader computes.
        for share in &mut self.statement_weights[..2] {
            *share = (*share).clamp(1, 3);
        }
    }

    /// A statement of `main`, which draws only on its own number.
    pub fn top_statement(&mut self, number: u64) {
        self.dice = Dice::new(number);
        self.statements_left = MOST_NESTED;
        self.mark_line();
        self.statement();
    }

    /// Nothing, if there is no room for one or nothing would reach it.
    pub fn nested_statement(&mut self) {
        if self.statements_left > 0 && self.body.block.is_some() {
            self.statements_left -= 1;
            self.statement();
        }
    }

    fn statement(&mut self) {
        let depth = self.body.context.depth;
        let is_nested = depth + self.body.call_depth > 0;
        let options = KINDS.iter().zip(&self.statement_weights);
        let options = options.filter(|it| depth < MOST_DEPTH || !it.0.is_construct);
        let options =
            options.map(|(kind, share)| (kind, kind.weights[usize::from(is_nested)] * share));
        let kind = self.dice.weighted(options);
        self.plant(1);
        if kind.and_then(|it| (it.write)(self)).is_none() {
            self.compute();
        }
    }

    fn compute(&mut self) -> Option<()> {
        let (value, is_final) = self.any_expression(|_| true)?;
        self.observe_now_or_later(value, is_final);
        Some(())
    }

    /// A few operations on images, quads or subgroups, which only some shaders have.
    fn use_pipeline(&mut self) -> Option<()> {
        for _ in 0..self.dice.between(1, 4) {
            let (value, is_final) = self.any_expression(|it| it.extra.is_some())?;
            self.observe_now_or_later(value, is_final);
        }
        Some(())
    }

    fn call_for_effect(&mut self) -> Option<()> {
        self.call(None, None);
        Some(())
    }
}
