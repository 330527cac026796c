//! Carries sealed messages between a room's machines, through a NATS server. It knows nothing of what they say.
//!
//! The home appends to a JetStream stream, which every guest follows. A guest calls the home by request and
//! reply. What is too large for one message goes through the object store.

mod address;
mod broker;
mod calls;
mod invitation;
mod log;
mod seal;
mod server;

pub use self::address::Address;
pub use self::broker::Broker;
pub use self::invitation::Invitation;
pub use self::log::Log;
pub use self::server::Server;
