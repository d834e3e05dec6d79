//! Prints the table in Markdown, each line as soon as it is measured.

use crate::yardstick::Yardstick;

pub struct Table {
    yardstick: Yardstick,
    notes: Vec<String>,
}

/// One figure, and the bound that it should keep to.
#[derive(Default)]
pub struct Line {
    pub work: String,
    pub measured: String,
    pub spirv_fuzz: String,
    pub ratio: Option<f64>,
    pub goal: String,
    pub is_met: bool,
}

impl Table {
    pub fn begin(yardstick: Yardstick) -> Self {
        let (seconds, scale) = (yardstick.seconds, yardstick.scale(1.0));
        println!("xz took {seconds:.2} s, so spirv-fuzz's times are scaled by {scale:.2}.\n");
        println!("| Work | Measured | spirv-fuzz, scaled | Ratio | Goal | Met |");
        println!("|---|---|---|---|---|---|");
        Self {
            yardstick,
            notes: Vec::new(),
        }
    }

    pub fn line(&mut self, line: Line) {
        let ratio = line.ratio.map(|it| format!("{it:.2}")).unwrap_or_default();
        let met = if line.is_met { "yes" } else { "NO" };
        let (work, measured, theirs, goal) = (line.work, line.measured, line.spirv_fuzz, line.goal);
        println!("| {work} | {measured} | {theirs} | {ratio} | {goal} | {met} |");
    }

    /// Sets our seconds beside spirv-fuzz's, which come as they were recorded.
    pub fn speed(&mut self, work: String, ours: f64, theirs: f64, times_faster: f64) {
        let theirs = self.yardstick.scale(theirs);
        self.line(Line {
            work,
            measured: time(ours),
            spirv_fuzz: time(theirs),
            ratio: Some(theirs / ours),
            goal: format!("{times_faster} times faster"),
            is_met: theirs / ours >= times_faster,
        });
    }

    /// What a time on the machine that spirv-fuzz was timed on would be here.
    pub fn scale(&self, seconds: f64) -> f64 {
        self.yardstick.scale(seconds)
    }

    /// A paragraph for below the table.
    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn end(self) {
        self.notes.iter().for_each(|note| println!("\n{note}"));
    }
}

/// The upper of two, and NaN of none.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn time(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        0.001.. => format!("{:.1} ms", seconds * 1e3),
        _ => format!("{:.2} µs", seconds * 1e6),
    }
}
