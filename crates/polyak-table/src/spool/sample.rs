//! A spool's rows as the samples from which bases are chosen.

use super::store::Store;
use crate::basis::{Basis, Sample};
use crate::error::Result;
use crate::rows::{Plan, Variable};

struct Slot<'a> {
    store: &'a Store,
    plan: &'a Plan,
    rows: u64,
    slot: usize,
}

impl Sample for Slot<'_> {
    fn each(&self, mut visit: impl FnMut(f64, f64)) -> Result<()> {
        // A column of frequencies stands for repeated rows. In R, the trials of cbind() do not.
        let layout = &self.plan.layout;
        let frequency = self.plan.model.frequency_column().and(layout.frequency);
        self.store.visit(0..self.rows, |rows| {
            for row in rows.chunks_exact(layout.width) {
                visit(row[self.slot], frequency.map_or(1.0, |slot| row[slot]));
            }
        })
    }
}

/// The basis of each variable that has one.
pub(super) fn bases(plan: &Plan, store: &Store, rows: u64) -> Result<Vec<Option<Basis>>> {
    let of = |(slot, variable): (usize, &Variable)| {
        let choose = |curve| {
            Basis::choose(
                &variable.name,
                curve,
                &Slot {
                    store,
                    plan,
                    rows,
                    slot,
                },
            )
        };
        variable.curve.as_ref().map(choose).transpose()
    };
    plan.variables.iter().enumerate().map(of).collect()
}
