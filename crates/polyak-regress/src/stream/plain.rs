//! The paper's own recursion over a stream.

use polyak_table::{Block, Counts, Design};
use serde::{Deserialize, Serialize, Serializer, ser};

use crate::error::{Error, Result};
use crate::options::Options;
use crate::plain::Plain;
use crate::result::Fit;

/// A plain recursion, which is saved as the fit that it would give.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Fit")]
pub(super) struct PlainRun {
    plain: Plain,
    options: Options,
    design: Design,
}

impl PlainRun {
    pub(super) fn new(options: &Options, design: Design, pilot: &Block) -> Result<Self> {
        let mut plain = Plain::new(options, design.dim())?;
        plain.push(pilot)?;
        Ok(Self {
            plain,
            options: options.clone(),
            design,
        })
    }

    pub(super) fn take(&mut self, block: &Block) -> Result<()> {
        self.plain.push(block)
    }

    /// The fit of all the rows taken, without their counts.
    pub(super) fn fit(&self) -> Result<Fit> {
        self.plain
            .unfinished(&self.options, self.design.clone(), Counts::default())
    }
}

impl TryFrom<Fit> for PlainRun {
    type Error = Error;

    fn try_from(fit: Fit) -> Result<Self> {
        Ok(Self {
            plain: Plain::resume(&fit)?,
            options: fit.options,
            design: fit.design,
        })
    }
}

impl Serialize for PlainRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fit()
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}
