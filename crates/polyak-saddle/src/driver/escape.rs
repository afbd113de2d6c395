use std::fmt;

use crate::wording::counted;
use crate::{Diagnosis, Region, Verdict};

const REGIONS: [Region; 3] = [
    Region::LargeGradient,
    Region::StrictSaddle,
    Region::SecondOrder,
];

/// Where a [`Driver`](crate::Driver) stopped, and how it got there. It prints as a few sentences.
#[derive(Debug, Clone)]
pub struct Escape {
    pub(super) point: Vec<f64>,
    pub(super) diagnosis: Diagnosis,
    pub(super) injections: u64,
    /// The steps in G, H and M, and then those after an undecided verdict.
    spent: [u64; 4],
}

impl Escape {
    pub(super) fn new(point: Vec<f64>, diagnosis: Diagnosis) -> Self {
        Self {
            point,
            diagnosis,
            injections: 0,
            spent: [0; 4],
        }
    }

    /// Books `steps` to the latest verdict.
    pub(super) fn spend(&mut self, steps: u64) {
        self.spent[slot(self.diagnosis.verdict())] += steps;
    }

    /// The last point.
    pub fn point(&self) -> &[f64] {
        &self.point
    }

    /// Its diagnosis.
    pub fn diagnosis(&self) -> &Diagnosis {
        &self.diagnosis
    }

    /// Whether the last point is in M. If not, the steps ran out or the step size is too large.
    pub fn is_certified(&self) -> bool {
        self.diagnosis.is_in(Region::SecondOrder)
    }

    /// All steps taken.
    pub fn steps(&self) -> u64 {
        self.spent.iter().sum()
    }

    /// The steps spent in a set. The steps between two diagnoses count for the earlier one.
    pub fn steps_in(&self, region: Region) -> u64 {
        self.spent[slot(Verdict::Decided(region))]
    }

    /// The steps that followed an undecided verdict.
    pub fn steps_undecided(&self) -> u64 {
        self.spent[REGIONS.len()]
    }

    /// How many times noise was injected.
    pub fn injections(&self) -> u64 {
        self.injections
    }

    /// The steps, their sets and the injections, as the end of a sentence.
    pub(super) fn journey(&self) -> String {
        let sets = REGIONS.map(|region| format!("{} in {region}", self.steps_in(region)));
        let noise = match self.injections {
            0 => "no injected noise".to_owned(),
            count => format!("{} of noise", counted(count, "injection")),
        };
        let (steps, undecided) = (counted(self.steps(), "step"), self.steps_undecided());
        format!(
            "{steps} ({}, {undecided} undecided), with {noise}",
            sets.join(", ")
        )
    }
}

fn slot(verdict: Verdict) -> usize {
    let decided = REGIONS
        .iter()
        .position(|&region| verdict == Verdict::Decided(region));
    decided.unwrap_or(REGIONS.len())
}

impl fmt::Display for Escape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.is_certified() {
            "Reached a"
        } else {
            "Certified no"
        };
        write!(
            f,
            "{outcome} second-order point in {}.\n{}",
            self.journey(),
            self.diagnosis
        )?;
        if self.diagnosis.is_in(Region::LargeGradient) {
            f.write_str(
                "\nRaise `max_steps`. If the noise vanishes at the minimum, every point near it \
                 is in G: then set `gradient_threshold`.",
            )?;
        }
        Ok(())
    }
}
