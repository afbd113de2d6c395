//! The columns to read, each with the way to read it, collected from a formula's variables.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::cell::Mode;
use crate::formula::{Fault, Form, Program, Scope, Tree};

#[derive(Debug)]
pub(super) struct Input {
    pub(super) column: String,
    mode: Mode,
    /// Whether a row that misses it is dropped.
    pub(super) is_needed: bool,
    /// Set once an open column needs no more spellings. This saves time and changes no result.
    is_numeric: AtomicBool,
}

impl Input {
    pub(super) fn stop_spelling(&self) {
        self.is_numeric.store(true, Relaxed);
    }

    pub(super) fn mode(&self) -> &Mode {
        if self.mode == Mode::Open && self.is_numeric.load(Relaxed) {
            &Mode::Mixed
        } else {
            &self.mode
        }
    }
}

#[derive(Default)]
pub(super) struct Inputs {
    pub(super) list: Vec<Input>,
    /// The inputs of arithmetic, which several variables may share.
    shared: HashMap<(String, Mode), usize>,
    /// Programs that need a cell only where it decides their value. They share no inputs.
    pub(super) lenient: Vec<Program>,
}

impl Inputs {
    pub(super) fn add(&mut self, column: &str, mode: Mode) -> usize {
        self.list.push(Input {
            column: column.to_owned(),
            mode,
            is_needed: true,
            is_numeric: AtomicBool::new(false),
        });
        self.list.len() - 1
    }

    fn share(&mut self, column: &str, mode: Mode) -> usize {
        let key = (column.to_owned(), mode.clone());
        let input = self
            .shared
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.add(column, mode));
        self.shared.insert(key, input);
        input
    }

    pub(super) fn compile(&mut self, tree: &Tree) -> Result<Program, Fault> {
        if tree.has_choice() {
            self.leniently(|inputs| Program::compile(tree, inputs))
        } else {
            Program::compile(tree, self)
        }
    }

    pub(super) fn leniently<E>(
        &mut self,
        compile: impl FnOnce(&mut Self) -> Result<Program, E>,
    ) -> Result<Program, E> {
        let program = self.apart(compile)?;
        self.lenient.push(program.clone());
        Ok(program)
    }

    /// Collects inputs that a row may miss.
    pub(super) fn optionally<T>(&mut self, collect: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.list.len();
        let result = self.apart(collect);
        self.list[first..]
            .iter_mut()
            .for_each(|input| input.is_needed = false);
        result
    }

    fn apart<T>(&mut self, collect: impl FnOnce(&mut Self) -> T) -> T {
        let shared = std::mem::take(&mut self.shared);
        let result = collect(self);
        self.shared = shared;
        result
    }
}

impl Scope for Inputs {
    fn input(&mut self, tree: &Tree) -> Result<Option<usize>, Fault> {
        Ok(match &tree.form {
            Form::Name(column) => Some(self.share(column, Mode::Number)),
            _ => None,
        })
    }

    fn column(&mut self, column: &str, mode: Mode) -> Option<usize> {
        Some(self.share(column, mode))
    }
}
