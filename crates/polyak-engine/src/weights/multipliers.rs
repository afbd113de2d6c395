use std::convert::Infallible;

use rand::TryRng;

use super::WeightLaw;

/// The number of replicas whose default weights come from one word of random bits.
pub(crate) const WORD: usize = 64;

/// The weights of a run: a pure function of its seed, a sample's key and the replica's number.
///
/// No generator has to be saved or shared, and replica b is the same however many there are.
#[derive(Debug, Clone)]
pub struct Multipliers {
    law: WeightLaw,
    seed: u64,
}

impl Multipliers {
    /// The weights of any run with this law and seed.
    pub fn new(law: WeightLaw, seed: u64) -> Self {
        Self { law, seed }
    }

    /// Overwrites `out` with the weights of the sample `key`, for replicas 0, 1, ….
    pub fn fill(&self, key: u64, out: &mut [f64]) {
        self.fill_from(self.sample_seed(key), 0, out);
    }

    pub(crate) fn law(&self) -> &WeightLaw {
        &self.law
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    #[inline]
    pub(crate) fn sample_seed(&self, key: u64) -> SampleSeed {
        SampleSeed(SplitMix(SplitMix(self.seed).output(0) ^ SplitMix(key).output(1)).output(0))
    }

    /// The weights from replica `first` on. Under the default law that must begin a word.
    pub(crate) fn fill_from(&self, sample: SampleSeed, first: usize, out: &mut [f64]) {
        if !self.law.is_bitwise() {
            for (replica, weight) in (first as u64..).zip(out) {
                *weight = self
                    .law
                    .sample(&mut SplitMix(SplitMix(sample.0).output(replica)));
            }
            return;
        }
        pulp::Arch::new().dispatch(Picking {
            sample,
            first_word: first / WORD,
            values: [self.law.min(), self.law.max()],
            out,
        });
    }
}

/// The default law's weights, picked by bits on the widest vectors.
struct Picking<'a> {
    sample: SampleSeed,
    first_word: usize,
    values: [f64; 2],
    out: &'a mut [f64],
}

impl pulp::WithSimd for Picking<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let (whole, rest) = self.out.as_chunks_mut::<WORD>();
        for (word, weights) in (self.first_word..).zip(&mut *whole) {
            pick(self.sample.high_weights(word), self.values, weights);
        }
        let last = self.sample.high_weights(self.first_word + whole.len());
        pick(last, self.values, rest);
    }
}

#[inline(always)]
fn pick(high: u64, [min, max]: [f64; 2], weights: &mut [f64]) {
    for (bit, weight) in weights.iter_mut().enumerate() {
        *weight = if high & (1 << bit) == 0 { min } else { max };
    }
}

/// All the randomness of one sample's weights.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SampleSeed(u64);

impl SampleSeed {
    /// Which replicas of a word get the default law's higher weight.
    #[inline(always)]
    pub(crate) fn high_weights(self, word: usize) -> u64 {
        let stream = SplitMix(self.0);
        stream.output(2 * word as u64) & stream.output(2 * word as u64 + 1)
    }
}

/// Steele, Lea and Flood's SplitMix64, chosen because any of its outputs can be had directly.
/// Saved streams go on with these bits, so they must never change.
#[derive(Clone, Copy)]
struct SplitMix(u64);

impl SplitMix {
    const INCREMENT: u64 = 0x9e37_79b9_7f4a_7c15;

    #[inline(always)]
    fn output(self, index: u64) -> u64 {
        let mut bits = self.0.wrapping_add(Self::INCREMENT.wrapping_mul(index + 1));
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ (bits >> 31)
    }
}

impl TryRng for SplitMix {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|bits| (bits >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let bits = self.output(0);
        self.0 = self.0.wrapping_add(Self::INCREMENT);
        Ok(bits)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}
