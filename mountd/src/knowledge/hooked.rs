//! All that is known of one agent whose hooks work.

use super::calls::Calls;
use super::conversations::Conversations;
use super::reported::ReportedReads;

#[derive(Default)]
pub struct Hooked {
    pub calls: Calls,
    pub reads: ReportedReads,
    pub conversations: Conversations,
}
