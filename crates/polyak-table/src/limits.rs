//! The sizes past which input is refused with [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// The most columns of a model matrix, counting each level's column and the intercept.
pub const TERMS: usize = 2000;

/// The most levels of one factor that is not absorbed.
pub const LEVELS: usize = 2000;

/// The most bytes in the labels of all the factors together, counting each label once. The names
/// of the model matrix's columns may take four times as many.
pub const LABEL_BYTES: usize = 4 << 20;

/// The most bytes in one row of a text file, after decoding.
pub const LINE_BYTES: usize = 4 << 20;

/// The deepest nesting of brackets, calls, signs and powers in a formula or an expression, and
/// the most variables in one interaction.
pub const FORMULA_DEPTH: usize = 50;

/// The most bytes in a formula or an expression.
pub const FORMULA_BYTES: usize = 100_000;

/// The highest degree of a polynomial or a spline.
pub const DEGREE: usize = 20;

/// The most columns named behind a formula's bar, or in one combination such as `firm^year`.
pub const ABSORBED: usize = 50;

/// The most bytes in the labels of one absorbed factor, counting each label once.
pub const ABSORBED_BYTES: usize = u32::MAX as usize;
