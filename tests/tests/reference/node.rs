//! Reads a reference file, and records which values are inputs and which are expectations.

use std::cell::RefCell;

use faer::{Mat, MatRef};
use serde::Serialize;
use serde_json::Value;

use crate::compare::{Expectation, Record, Result, Tolerance};

/// A place in a reference file.
#[derive(Clone)]
pub(crate) struct Node<'a> {
    value: &'a Value,
    pointer: String,
    record: &'a RefCell<Record>,
}

impl<'a> Node<'a> {
    pub(crate) fn root(value: &'a Value, record: &'a RefCell<Record>) -> Self {
        Self {
            value,
            pointer: String::new(),
            record,
        }
    }

    pub(crate) fn get(&self, key: &str) -> Result<Self> {
        let missing = || self.lacks(&format!("an object with \"{key}\""));
        Ok(self.child(key, self.value.get(key).ok_or_else(missing)?))
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    pub(crate) fn is_null(&self) -> bool {
        self.value.is_null()
    }

    pub(crate) fn items(&self) -> Result<Vec<Self>> {
        let items = self.value.as_array().ok_or_else(|| self.lacks("a list"))?;
        let child = |(index, item): (usize, _)| self.child(&index.to_string(), item);
        Ok(items.iter().enumerate().map(child).collect())
    }

    pub(crate) fn entries(&self) -> Result<Vec<(String, Self)>> {
        let entries = self
            .value
            .as_object()
            .ok_or_else(|| self.lacks("an object"))?;
        let child = |(key, value): (&String, _)| (key.clone(), self.child(key, value));
        Ok(entries.iter().map(child).collect())
    }

    pub(crate) fn number(&self) -> Result<f64> {
        self.mark_as_input();
        Ok(self.value.as_f64().ok_or_else(|| self.lacks("a number"))?)
    }

    pub(crate) fn f64(&self, key: &str) -> Result<f64> {
        self.get(key)?.number()
    }

    pub(crate) fn optional_f64(&self, key: &str) -> Result<Option<f64>> {
        let node = self.get(key)?;
        node.mark_as_input();
        (!node.is_null()).then(|| node.number()).transpose()
    }

    pub(crate) fn u64(&self, key: &str) -> Result<u64> {
        let node = self.get(key)?;
        let number = node.number()?;
        let count = (number as u64 as f64 == number).then_some(number as u64);
        Ok(count.ok_or_else(|| node.lacks("a whole number"))?)
    }

    pub(crate) fn vector(&self, key: &str) -> Result<Vec<f64>> {
        self.get(key)?.numbers()
    }

    pub(crate) fn matrix(&self, key: &str) -> Result<Mat<f64>> {
        let node = self.get(key)?;
        let rows: Vec<_> = node
            .items()?
            .iter()
            .map(Self::numbers)
            .collect::<Result<_>>()?;
        let columns = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != columns) {
            return Err(node.lacks("a matrix").into());
        }
        Ok(Mat::from_fn(rows.len(), columns, |a, b| rows[a][b]))
    }

    /// Passes over a remark that is neither an input nor an expectation, if it is there.
    pub(crate) fn skip(&self, key: &str) {
        let remarks = self.get(key).map(|node| node.data()).unwrap_or_default();
        self.record.borrow_mut().inputs.extend(remarks);
    }

    /// Records that the value under `key` should be `actual`, entry by entry. An object may have
    /// more entries than the file asks for. A number that is not finite counts as null.
    pub(crate) fn expect(
        &self,
        key: &str,
        actual: impl Serialize,
        within: Tolerance,
    ) -> Result<()> {
        self.get(key)?
            .expect_here(serde_json::to_value(actual)?, within)
    }

    pub(crate) fn expect_matrix(
        &self,
        key: &str,
        actual: MatRef<'_, f64>,
        within: Tolerance,
    ) -> Result<()> {
        self.get(key)?.expect_rows(actual, within)
    }

    pub(crate) fn expect_rows(&self, actual: MatRef<'_, f64>, within: Tolerance) -> Result<()> {
        let rows = actual
            .row_iter()
            .map(|row| Value::from_iter(row.iter().copied()));
        self.expect_here(rows.collect(), within)
    }

    fn expect_here(&self, actual: Value, tolerance: Tolerance) -> Result<()> {
        match (self.value, actual) {
            (Value::Array(expected), Value::Array(actual)) if expected.len() == actual.len() => {
                let mut pairs = self.items()?.into_iter().zip(actual);
                pairs.try_for_each(|(item, actual)| item.expect_here(actual, tolerance))
            }
            (Value::Object(_), Value::Object(mut actual)) => {
                self.entries()?.into_iter().try_for_each(|(key, entry)| {
                    let unknown = || entry.lacks("anything that is computed");
                    entry.expect_here(actual.remove(&key).ok_or_else(unknown)?, tolerance)
                })
            }
            (_, actual) => {
                self.record.borrow_mut().expectations.push(Expectation {
                    pointer: self.pointer.clone(),
                    actual,
                    tolerance,
                });
                Ok(())
            }
        }
    }

    /// Where the numbers, flags and nulls below this node stand. Texts are prose.
    pub(crate) fn data(&self) -> Vec<String> {
        let children = match self.value {
            Value::String(_) => Vec::new(),
            Value::Array(_) => self.items().unwrap_or_default(),
            Value::Object(map) => map
                .iter()
                .map(|(key, value)| self.child(key, value))
                .collect(),
            _ => return vec![self.pointer.clone()],
        };
        children.iter().flat_map(Self::data).collect()
    }

    fn numbers(&self) -> Result<Vec<f64>> {
        self.items()?.iter().map(Self::number).collect()
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        let escaped = key.replace('~', "~0").replace('/', "~1");
        Self {
            value,
            pointer: format!("{}/{escaped}", self.pointer),
            record: self.record,
        }
    }

    fn mark_as_input(&self) {
        self.record.borrow_mut().inputs.insert(self.pointer.clone());
    }

    fn lacks(&self, wanted: &str) -> String {
        format!("the value at \"{}\" is not {wanted}", self.pointer)
    }
}
