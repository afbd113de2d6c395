//! The levels of an absorbed factor, which may be millions.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::cell::hash_of;
use crate::error::{ErrorKind, Result};
use crate::limits::ABSORBED_BYTES;

/// The labels of an [absorbed](crate::Formula::absorbed) factor, numbered in the order in which
/// the used rows met them.
///
/// A level takes four bytes besides its label, and a clone shares them all. Labels are alike where
/// [clusters](crate::Block::clusters) are, and those of a combination are joined by `^`.
#[derive(Clone)]
pub struct Levels(Arc<Inner>);

struct Inner {
    labels: Labels,
    /// Made by the first search, since a fit needs none.
    index: OnceLock<HashTable<u32>>,
}

#[derive(PartialEq, Eq)]
struct Labels {
    name: String,
    text: String,
    /// Where each label starts in `text`, and then where the last one ends.
    bounds: Vec<u32>,
}

impl Labels {
    fn len(&self) -> u32 {
        (self.bounds.len() - 1) as u32
    }

    #[inline]
    fn span(&self, code: u32) -> std::ops::Range<usize> {
        self.bounds[code as usize] as usize..self.bounds[code as usize + 1] as usize
    }

    #[inline]
    fn bytes(&self, code: u32) -> &[u8] {
        &self.text.as_bytes()[self.span(code)]
    }
}

impl Levels {
    fn new(labels: Labels) -> Self {
        Self(Arc::new(Inner {
            labels,
            index: OnceLock::new(),
        }))
    }

    /// The factor, as the formula has it.
    pub fn name(&self) -> &str {
        &self.0.labels.name
    }

    /// The number of levels.
    pub fn len(&self) -> usize {
        self.0.labels.len() as usize
    }

    /// Whether there are no levels.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The label of a code, if it has one.
    pub fn label(&self, code: u32) -> Option<&str> {
        let labels = &self.0.labels;
        (code < labels.len()).then(|| &labels.text[labels.span(code)])
    }

    /// The labels, in the order of their codes.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        let labels = &self.0.labels;
        (0..labels.len()).map(|code| &labels.text[labels.span(code)])
    }

    /// The code of a label, if it has one.
    pub fn code(&self, label: &str) -> Option<u32> {
        let Inner { labels, index } = &*self.0;
        let index = index.get_or_init(|| {
            let mut index = HashTable::with_capacity(self.len());
            let hash = |&code: &u32| hash_of(labels.bytes(code));
            for code in 0..labels.len() {
                index.insert_unique(hash(&code), code, hash);
            }
            index
        });
        let label = label.as_bytes();
        index
            .find(hash_of(label), |&code| labels.bytes(code) == label)
            .copied()
    }

    /// The codes in the order in which a person looks labels up: whole numbers by value, and then
    /// the rest by their bytes.
    pub fn sorted_codes(&self) -> Vec<u32> {
        let labels = &self.0.labels;
        let mut codes: Vec<_> = (0..labels.len()).collect();
        codes.par_sort_unstable_by(|&one, &other| compare(labels.bytes(one), labels.bytes(other)));
        codes
    }
}

fn compare(one: &[u8], other: &[u8]) -> Ordering {
    fn parts(label: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        label.split(|&byte| byte == b'^').map(|part| {
            let is_number = part.iter().all(u8::is_ascii_digit);
            (if is_number { part.len() } else { usize::MAX }, part)
        })
    }
    parts(one).cmp(parts(other))
}

/// Numbers labels as they come.
pub(crate) struct Register {
    labels: Labels,
    index: HashTable<u32>,
}

impl Register {
    pub(crate) fn new(name: &str) -> Self {
        let labels = Labels {
            name: name.to_owned(),
            text: String::new(),
            bounds: vec![0],
        };
        Self {
            labels,
            index: HashTable::new(),
        }
    }

    #[inline]
    pub(crate) fn code(&mut self, label: &[u8]) -> Result<u32> {
        let hash = hash_of(label);
        match self
            .index
            .find(hash, |&code| self.labels.bytes(code) == label)
        {
            Some(&code) => Ok(code),
            None => self.add(hash, label),
        }
    }

    fn add(&mut self, hash: u64, label: &[u8]) -> Result<u32> {
        let (labels, code) = (&mut self.labels, self.index.len() as u32);
        if label.len() > ABSORBED_BYTES - labels.text.len() {
            return Err(ErrorKind::Limit.because(format!(
                "the labels of {} take more than the limit of 4 GiB; recode them as numbers",
                labels.name
            )));
        }
        labels.text.push_str(&String::from_utf8_lossy(label));
        labels.bounds.push(labels.text.len() as u32);
        self.index
            .insert_unique(hash, code, |&code| hash_of(labels.bytes(code)));
        Ok(code)
    }

    pub(crate) fn finish(self) -> Levels {
        Levels::new(self.labels)
    }
}

impl PartialEq for Levels {
    fn eq(&self, other: &Self) -> bool {
        self.0.labels == other.0.labels
    }
}

impl Eq for Levels {}

impl fmt::Debug for Levels {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Levels")
            .field("name", &self.name())
            .field("len", &self.len())
            .finish()
    }
}

/// The saved form: the labels end to end, and the bytes in each.
#[derive(Serialize, Deserialize)]
struct Saved<T> {
    name: T,
    text: T,
    lengths: Vec<u32>,
}

impl Serialize for Levels {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Labels { name, text, bounds } = &self.0.labels;
        let lengths = bounds.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Saved {
            name,
            text,
            lengths,
        }
        .serialize(out)
    }
}

impl<'de> Deserialize<'de> for Levels {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Saved::<String> {
            name,
            text,
            lengths: mut bounds,
        } = Saved::deserialize(input)?;
        let damaged = || serde::de::Error::custom("the saved levels do not suit their lengths");
        let mut end = 0_u32;
        for bound in &mut bounds {
            let next = end
                .checked_add(*bound)
                .filter(|&next| next > end && text.is_char_boundary(next as usize));
            (*bound, end) = (end, next.ok_or_else(damaged)?);
        }
        if end as usize != text.len() {
            return Err(damaged());
        }
        bounds.push(end);
        Ok(Self::new(Labels { name, text, bounds }))
    }
}
