//! What each agent knows of a file, and so which version a save started from. Nothing here does I/O.
//!
//! `reads` and `hooks` collect the evidence, the latter in `calls`, `reported` and `conversations`.
//! `base` is the table that decides, with `weigh` for the
//! versions that a writer may or may not have taken in. `own_edits` and `shown` bring a view up to
//! date after a save and after a hook's report.

mod audit;
mod base;
mod calls;
mod conversations;
mod excerpt;
mod hooked;
mod hooks;
mod identify;
mod likeness;
mod overlay;
mod own_edits;
mod reads;
mod reported;
mod shown;
mod view;
mod weigh;
mod wiped;

pub use self::audit::{keeps_removed_words, repeating_lines};
pub use self::base::{Base, Basis, Given, Past, Situation};
pub use self::calls::{Announced, names_file};
pub use self::conversations::{Conversation, Unheard};
pub use self::excerpt::excerpt;
pub use self::hooked::Hooked;
pub use self::hooks::{Speaker, ToolStep, ToolUse};
pub use self::identify::identify;
pub use self::overlay::overlay;
pub use self::own_edits::OwnEdits;
pub use self::reads::{Access, Glance, Look, Reads};
pub use self::reported::{Reader, ReportedRead};
pub use self::shown::{Learnt, learn};
pub use self::view::{Seen, View, lacks_teammates_text};
pub use self::wiped::MechanicalSave;
