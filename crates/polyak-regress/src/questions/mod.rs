//! What can be asked of a fit later, without its rows.

mod function;
mod joint;
mod predict;
mod simultaneous;

pub use self::joint::JointTest;
pub use self::predict::{Prediction, Predictions};

use faer::Mat;

use crate::choice::IntervalKind;
use crate::error::{Error, Result};
use crate::matrix::Square;
use crate::result::Fit;

impl Fit {
    /// The covariance of the standardised coefficients, which loses no digits to a column's mean.
    fn standardised_covariance(&self, kind: IntervalKind) -> Result<Square> {
        if kind == IntervalKind::Sandwich {
            return self.sandwich().cloned();
        }
        let replicas = polyak_engine::Bootstrap::new(self.estimate.clone(), self.replicas.clone())?;
        let covariance: Mat<f64> = replicas.covariance()?;
        Ok(Square::from_mat(covariance.as_ref()))
    }

    /// The refusal of a question that needs a withheld number.
    fn withheld_error(&self, question: &str, term: usize) -> Error {
        let name = &self.names()[term];
        let cause = self
            .warnings
            .iter()
            .find(|warning| warning.terms.contains(name));
        let cause = cause.map_or("a".into(), |warning| format!("the {}", warning.code));
        Error::data(format!(
            "{question} needs {name}, which is withheld; see {cause} warning"
        ))
    }
}
