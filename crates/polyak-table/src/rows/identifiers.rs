//! Clusters and absorbed levels, each of which may combine several columns.

use std::mem::take;

use super::evaluate::Evaluation;
use crate::cell::{Cells, key};

impl Evaluation<'_> {
    /// The keys of the clusters that these inputs form together.
    pub(super) fn clusters(&mut self, inputs: &[usize]) -> Cells {
        let mut keys = take(&mut self.parsed.columns[inputs[0]].values);
        for &input in &inputs[1..] {
            for (joint, next) in keys.iter_mut().zip(&self.parsed.columns[input].values) {
                *joint = key([joint.to_le_bytes(), next.to_le_bytes()].as_flattened());
            }
        }
        Cells::numbers(keys)
    }

    /// The labels of the absorbed factor that these inputs form together.
    pub(super) fn absorbed(&mut self, inputs: &[usize]) -> Cells {
        if let [input] = inputs {
            return take(&mut self.parsed.columns[*input]);
        }
        let (mut joint, mut label) = (Cells::default(), Vec::new());
        for row in 0..self.parsed.rows {
            label.clear();
            for &input in inputs {
                let cells = &self.parsed.columns[input];
                for &byte in cells.texts.get(cells.values[row]) {
                    // Or else a^b with c would be a with b^c.
                    label.extend(matches!(byte, b'^' | b'\\').then_some(b'\\'));
                    label.push(byte);
                }
                label.push(b'^');
            }
            label.pop();
            joint.values.push(joint.texts.push(&label));
        }
        joint
    }
}
