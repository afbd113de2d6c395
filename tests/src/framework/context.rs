use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polyak_rates::{Replications, Stream};
use rand::Rng;

use super::Result;

/// How much work a run does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A subset of the claims, at small sizes.
    Quick,
    /// Every claim.
    Default,
    /// Every claim, at larger sizes.
    Full,
}

type Shared = HashMap<String, Arc<dyn Any + Send + Sync>>;

/// One run of the harness: its settings, and the simulations that its claims share.
pub struct Run {
    effort: Effort,
    seed: u64,
    shared: Mutex<Shared>,
}

impl Run {
    /// A run whose randomness all comes from `seed`.
    pub fn new(effort: Effort, seed: u64) -> Self {
        let shared = Mutex::default();
        Self {
            effort,
            seed,
            shared,
        }
    }

    /// What the experiment with this label is given.
    pub fn context(&self, label: &str) -> Context<'_> {
        let seed = derive_seed(self.seed, label);
        Context { run: self, seed }
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn derive_seed(seed: u64, label: &str) -> u64 {
    label
        .bytes()
        .fold(seed, |seed, byte| Stream::new(seed, byte.into()).next_u64())
}

/// What an experiment is given. Its seed depends on the run's seed and the claim's id alone, so a
/// claim gives the same result whichever others run.
pub struct Context<'run> {
    run: &'run Run,
    seed: u64,
}

impl Context<'_> {
    /// How much work this run does.
    pub fn effort(&self) -> Effort {
        self.run.effort
    }

    /// The value that suits this run's effort.
    pub fn pick<T>(&self, quick: T, default: T, full: T) -> T {
        match self.effort() {
            Effort::Quick => quick,
            Effort::Default => default,
            Effort::Full => full,
        }
    }

    /// The seed of this experiment.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// A seed independent of those of other labels.
    pub fn seed_for(&self, label: &str) -> u64 {
        derive_seed(self.seed, label)
    }

    /// Seeded repeats, independent of those of other labels.
    pub fn replications(&self, label: &str, count: usize) -> Replications {
        Replications::new(count, self.seed_for(label))
    }

    /// A simulation made once a run, by the first claim to ask. Its context is seeded by `key`.
    ///
    /// # Errors
    /// If the simulation fails, or the key belongs to one of another type.
    pub fn shared<T: Any + Send + Sync>(
        &self,
        key: &str,
        simulate: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Arc<T>> {
        // The lock is not held while simulating, since one simulation may ask for another.
        let known = self.run.shared().get(key).cloned();
        if let Some(known) = known {
            return known
                .downcast()
                .map_err(|_| format!("two simulations share the key {key}").into());
        }
        let made = Arc::new(simulate(&self.run.context(&format!("shared {key}")))?);
        self.run.shared().insert(key.to_owned(), made.clone());
        Ok(made)
    }
}
