//! Where each thing stands in a compact row.

/// A compact row holds the outcome, the other variables, and then those of these that exist.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub(crate) variables: usize,
    pub(crate) offset: Option<usize>,
    pub(crate) weight: Option<usize>,
    pub(crate) cluster: Option<usize>,
    pub(crate) second_cluster: Option<usize>,
    pub(crate) frequency: Option<usize>,
    first_code: usize,
    /// The derivatives end the row.
    pub(crate) first_slope: usize,
    pub(crate) width: usize,
}

impl Layout {
    pub(super) fn new(variables: usize, extras: [bool; 5], absorbed: usize, slopes: usize) -> Self {
        let mut width = variables;
        let [offset, weight, cluster, second_cluster, frequency] = extras.map(|exists| {
            width += usize::from(exists);
            exists.then_some(width - 1)
        });
        Self {
            variables,
            offset,
            weight,
            cluster,
            second_cluster,
            frequency,
            first_code: width,
            first_slope: width + absorbed,
            width: width + absorbed + slopes,
        }
    }

    /// The slots of the absorbed factors' codes.
    pub(crate) fn codes(&self) -> std::ops::Range<usize> {
        self.first_code..self.first_slope
    }

    pub(crate) fn for_prediction(&self) -> Self {
        let extras = [self.offset.is_some(), false, false, false, false];
        Self::new(self.variables, extras, self.codes().len(), 0)
    }
}
