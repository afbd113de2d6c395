//! Keyword arguments, with errors that name them. Ranges are the libraries' to check.

use std::path::PathBuf;

use polyak_engine::schedule::Polynomial;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::Result;

/// The type of an argument.
pub(crate) trait Argument: for<'py> FromPyObjectOwned<'py> {
    /// What is allowed, in words.
    const ALLOWED: &str;
}

/// The name of a column, where users of statsmodels may pass its values.
#[derive(FromPyObject)]
pub(crate) struct Column(pub(crate) String);

/// One column of clusters, or the two of two-way clusters.
#[derive(FromPyObject)]
pub(crate) enum Clusters {
    One(String),
    Listed([String; 1]),
    Two([String; 2]),
}

macro_rules! arguments {
    ($($type:ty => $allowed:literal,)*) => {
        $(impl Argument for $type { const ALLOWED: &str = $allowed; })*
    };
}

arguments! {
    f64 => "a number",
    u64 => "a whole number from 0 to 2**64 - 1",
    usize => "a whole number, and not negative",
    [f64; 3] => "three numbers (c0, k0, gamma), for the steps c0 / (k0 + k)**gamma",
    bool => "True or False",
    String => "a string",
    Column => "the name of a column",
    Clusters => "the name of a column, or a list of two",
    PathBuf => "a path",
    Vec<String> => "a list of strings",
    Vec<(String, Vec<String>)> => "a mapping from columns to their levels",
    Vec<(String, String)> => "a mapping from columns to their baselines",
}

pub(crate) fn argument<T: Argument>(name: &str, value: &Bound<PyAny>) -> PyResult<T> {
    value
        .extract()
        .map_err(|error: <T as FromPyObject>::Error| {
            let message = format!("{name} is {}, but must be {}", brief(value), T::ALLOWED);
            match Into::<PyErr>::into(error).is_instance_of::<PyOverflowError>(value.py()) {
                true => PyValueError::new_err(message),
                false => PyTypeError::new_err(message),
            }
        })
}

/// The value for a message, or only its type if it may be a whole column or table.
pub(crate) fn brief(value: &Bound<PyAny>) -> String {
    let text = format!("{value:?}");
    match value.get_type().name() {
        Ok(kind) if text.len() > 40 => format!("a {kind:?} object"),
        _ => text,
    }
}

pub(crate) fn schedule(value: &Bound<PyAny>) -> Result<Polynomial> {
    let [c0, k0, gamma] = argument("schedule", value)?;
    Ok(Polynomial::new(c0, k0, gamma)?)
}

/// Optional settings, of which `None` means the default.
pub(crate) struct Keywords<'a, 'py>(pub(crate) &'a Bound<'py, PyDict>);

impl Keywords<'_, '_> {
    pub(crate) fn get<T: Argument>(&self, name: &str) -> PyResult<Option<T>> {
        let given = self.0.get_item(name)?.filter(|value| !value.is_none());
        given.map(|value| argument(name, &value)).transpose()
    }

    /// Calls a builder's setter, if the setting was given.
    pub(crate) fn apply<B, T: Argument>(
        &self,
        builder: B,
        name: &str,
        set: impl FnMut(B, T) -> B,
    ) -> PyResult<B> {
        Ok(self.get(name)?.into_iter().fold(builder, set))
    }
}
