//! `--effects`: the absorbed effects as CSV.

use std::fs::File;
use std::io;

use polyak_regress::{Absorption, Fit};
use polyak_report::{Cell, CsvWriter};

use crate::destination::Destination;
use crate::failure::Result;

/// They are written as they come, since there may be ten million.
pub(super) fn write(fit: &Fit, destination: &Destination) -> Result<()> {
    let write = |absorption: &Absorption| -> io::Result<()> {
        let mut csv = CsvWriter::new(File::create(destination.path())?);
        csv.row(["factor", "level", "effect", "component"])?;
        for factor in absorption.factors() {
            for effect in factor.effects() {
                csv.row([
                    factor.name().into(),
                    Cell::copied(effect.level),
                    effect.estimate.into(),
                    u64::from(effect.component).into(),
                ])?;
            }
        }
        csv.flush()
    };
    let written = fit.absorbed().map_or(Ok(()), write);
    written.map_err(|error| destination.failure(&error))
}
