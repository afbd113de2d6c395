//! A family with its parameter, as the engine's kernel takes it.

use polyak_oracle::LinearLoss;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::family::list::Family;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) family: Family,
    pub(crate) parameter: f64,
}

impl Loss {
    pub(crate) fn new(family: Family, parameter: f64) -> Result<Self> {
        family.rules().built_in(parameter)?;
        Ok(Self { family, parameter })
    }

    pub(crate) fn with(self, parameter: f64) -> Result<Self> {
        Self::new(self.family, parameter)
    }
}

impl LinearLoss for Loss {
    fn value(&self, z: f64, y: f64) -> f64 {
        self.family.rules().value(self.parameter, z, y)
    }

    fn slope(&self, z: f64, y: f64) -> f64 {
        self.family.rules().derivatives(self.parameter, z, y).slope
    }

    fn curvature(&self, z: f64, y: f64) -> f64 {
        self.family
            .rules()
            .derivatives(self.parameter, z, y)
            .curvature
    }

    fn stiffness(&self, z: f64, y: f64) -> f64 {
        self.family
            .rules()
            .derivatives(self.parameter, z, y)
            .stiffness
    }

    fn slope_series(&self, z: f64, y: f64) -> Option<[f64; 6]> {
        self.family.rules().slope_series(self.parameter, z, y)
    }

    fn built_in(&self) -> Option<polyak_oracle::Loss> {
        self.family.rules().built_in(self.parameter).ok()?
    }
}
