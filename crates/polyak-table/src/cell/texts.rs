//! Many short texts in one allocation.

#[derive(Debug, Default)]
pub(crate) struct Texts {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Texts {
    /// Adds a text, and returns its position as a cell's value.
    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) -> f64 {
        self.bytes.extend_from_slice(text);
        self.ends.push(self.bytes.len());
        (self.ends.len() - 1) as f64
    }

    /// The text that a cell's value points at. A missing cell's is empty.
    #[inline]
    pub(crate) fn get(&self, value: f64) -> &[u8] {
        if value.is_nan() {
            return &[];
        }
        let position = value as usize;
        let start = position
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[position]]
    }
}
