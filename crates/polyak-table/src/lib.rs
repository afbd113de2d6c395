#![doc = include_str!("../README.md")]

mod basis;
mod block;
mod cell;
mod counts;
mod design;
mod edition;
mod entries;
mod error;
mod formula;
mod levels;
pub mod limits;
mod message;
mod model;
mod notice;
mod rows;
#[doc(hidden)]
pub mod saved;
mod source;
mod spool;
mod stream;
mod survey;

pub use block::{Block, Gap};
pub use cell::{DateOrder, Decimal};
pub use counts::Counts;
pub use design::{Cases, Change, Design, Group, Margin};
pub use entries::Entries;
pub use error::{Error, ErrorKind, nearest};
pub use formula::{Expression, Formula};
pub use levels::Levels;
pub use message::{Notation, Setting};
pub use model::{Model, Outcome};
pub use notice::Notice;
pub use rows::Reader;
pub use source::{Column, Progress, Source};
pub use spool::{Spool, SpoolOptions, Stash};
pub use stream::Stream;
pub use survey::Survey;
