//! The only crate that knows git: gix for what is read often, the git program for the rest.
//! Every call blocks.

mod branches;
mod cancellation;
mod changes;
mod comparison;
mod fetch;
mod guard;
mod hosting;
mod ignored;
mod objects;
mod pin;
mod program;
mod provenance;
mod repository;
mod settle;
mod spare;
mod terms;
mod trace;
mod worktree;

pub use branches::{Branches, Start, is_ref_name};
pub use cancellation::Cancellation;
pub use changes::Moves;
pub use comparison::{Began, Comparison};
pub use fetch::PullRequest;
pub use guard::OwnProgram;
pub use hosting::{Far, exclude};
pub use objects::{CommittedFile, Objects};
pub use program::{Git, Session};
pub use provenance::Touch;
pub use repository::{Checkout, Location, Remote, Repository, branch_of, discover};
pub use spare::Spare;
pub use terms::Terms;
pub use trace::{TRACE_VARIABLE, has_discarded_in};
pub use worktree::{linked_git_dir, relink};
