/// Consecutive samples that share a bootstrap weight, when samples depend on their neighbours.
///
/// Samples count from 1, and the block that begins with sample k holds ⌊k^(2/3)⌋ of them. So blocks
/// outgrow any dependence and still become many, with no length to choose and no end to know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    start: u64,
    end: u64,
}

impl Block {
    /// The block of this sample. It costs O(k^(1/3)), so go on from it with [`next`](Self::next).
    pub fn containing(sample: u64) -> Self {
        let mut block = Self::starting(1);
        while block.end <= sample && block.end < u64::MAX {
            block = block.next();
        }
        block
    }

    fn starting(start: u64) -> Self {
        // Machines round a power differently, so whole numbers settle it.
        let guess = (start as f64).powf(2.0 / 3.0).round() as u64;
        let cube = u128::from(guess).checked_pow(3);
        let fits = cube.is_some_and(|cube| cube <= u128::from(start).pow(2));
        let end = start.saturating_add(guess - u64::from(!fits));
        Self { start, end }
    }

    /// Its first sample, which is also the key of its weights.
    pub fn start(self) -> u64 {
        self.start
    }

    /// The first sample after it.
    pub fn end(self) -> u64 {
        self.end
    }

    /// The block that follows.
    #[must_use]
    pub fn next(self) -> Self {
        Self::starting(self.end)
    }

    /// Satterthwaite's degrees of freedom for a variance from the samples `first` to `last`:
    /// (Σℓ)²/Σℓ², over the lengths ℓ of the blocks' parts among them. It is at least 1.
    pub fn degrees_of_freedom(first: u64, last: u64) -> f64 {
        let (mut block, mut sum, mut squares) = (Self::containing(first), 0.0, 0.0);
        while block.start <= last && block.start < block.end {
            let end = block.end.min(last.saturating_add(1));
            let length = end.saturating_sub(block.start.max(first)) as f64;
            (sum, squares) = (sum + length, squares + length * length);
            block = block.next();
        }
        (sum * sum / squares).max(1.0)
    }
}
