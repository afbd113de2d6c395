//! The polyak Python package.
