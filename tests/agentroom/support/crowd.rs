//! A board of any size. Its events are copied in the log, since the room limits the rate of posts.

use rustix::process::Signal;
use serde_json::Value;

use super::Room;

/// Repeats the one event of kind ?1 with the numbers 2 to ?2, over ?3 tasks that form chains of ten.
const COPY: &str = "
    WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?2),
        placed AS (SELECT n, n - 1 + (SELECT max(seq) FROM events) AS seq, 't' || ((n - 1) % ?3 + 1) AS task FROM copies)
    INSERT INTO events (seq, kind, agent, task, change, event)
    SELECT placed.seq, kind, agent, placed.task, change, json_replace(event, '$.seq', placed.seq, '$.task', placed.task,
        '$.spec.depends_on', iif(n % 10 = 1, json_array(), json_array('t' || (n - 1))))
    FROM placed, events WHERE kind = ?1";

impl Room {
    pub fn with_board(tasks: u32, posts: u32) -> Self {
        let room = Self::with(&[]);
        room.cli(&["task", "post", "Add a column to the orders table", "--path", "db/"]);
        room.cli(&["say", &"The migration is ready. ".repeat(8), "--task", "t1"]);
        let status: Value = serde_json::from_str(&room.cli(&["status", "--json"])).unwrap();
        room.stop(Signal::TERM);
        let log =
            rusqlite::Connection::open(format!("{}/room.db", status["state"].as_str().unwrap())).unwrap();
        for (kind, count) in [("task_post", tasks), ("message", posts)] {
            log.execute(COPY, (kind, count, tasks)).unwrap();
        }
        drop(log);
        room.mounted()
    }
}
