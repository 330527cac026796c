//! Uncommitted work that somebody else has removed, for as long as it is missing.
//!
//! A save that may have removed some only leaves a row in the store. The rest is done when somebody
//! asks, off the filesystem's lock, and once for each version:
//!
//! | Step | Module |
//! |---|---|
//! | Gather what is known of the removal | `assess`, from the file's `past` |
//! | Tell whose uncommitted edits it took, and which it only reworded | `work`, over `lines` |
//! | Follow later versions, until all of it has been back once | `lost` |
//! | Store what is missing now, so that the list is one query | `reckon` |
//! | List it, or plan its return | `list` |

mod assess;
mod lines;
mod list;
mod lost;
mod past;
mod reckon;
mod work;

pub use self::assess::Commits;
pub use self::list::{Gone, Loss, LostFile, Return};
