//! The bytes of each record. A failure here means that stored histories would be misread.

use serde::Serialize;

use super::*;

fn bytes(record: impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(&record).unwrap()
}

fn text() -> Text {
    Text { bytes: b"a".into(), starts: vec![(0, CharId { author: 4, clock: 5 })] }
}

#[test]
fn variants_keep_their_numbers() {
    let roles = [Role::Cli, Role::Viewer, Role::Git, Role::Tool, Role::Excerpter, Role::Restorer];
    assert_eq!(bytes(roles), [0, 1, 2, 3, 4, 5]);
    assert_eq!(bytes([Plan::Append(7), Plan::Patch(8), Plan::Rewrite, Plan::InPlace]), [0, 7, 1, 8, 2, 3]);
    let contents = [
        Content::Absent,
        Content::Text(vec![7]),
        Content::Blob(vec![]),
        Content::Unkept,
        Content::Link(vec![]),
    ];
    assert_eq!(bytes(contents), [0, 1, 1, 7, 2, 0, 3, 4, 0]);
    let works = [
        Work::Draft(7, Plan::Rewrite),
        Work::Created(Content::Absent),
        Work::Vacated,
        Work::Moved("a".into()),
    ];
    assert_eq!(bytes(works), [0, 7, 2, 1, 0, 2, 3, 0, 1, b'a']);
    use Evidence::*;
    let evidence = [
        NothingToMerge,
        Unmerged,
        Git,
        Appended,
        Unchanged,
        Outside,
        Alone,
        Opened,
        AnnouncedEdit,
        OnlyRead,
        EarlierRead,
        Reloaded,
        TookBack,
        Insisted,
        Look,
        Joined,
    ];
    assert_eq!(bytes(evidence), Vec::from_iter(0..16));
    let views = [View::AtTime(1), View::Own { revision: 3, text: text() }, View::AtRevision(9)];
    assert_eq!(bytes(views), [0, 2, 1, 3, 1, b'a', 1, 0, 4, 5, 2, 9]);
}

#[test]
fn fields_keep_their_places() {
    assert_eq!(bytes(Stamp { inode: 1, size: 2, modified: (3, 4) }), [1, 2, 6, 8]);
    assert_eq!(bytes(Seen { looked: 1, view: View::AtRevision(9) }), [2, 2, 9]);
    let copy = Copied { id: CharId { author: 1, clock: 2 }, len: 3, origin: CharId { author: 4, clock: 5 } };
    let entry = Entry { updates: vec![vec![9].into()], copies: vec![copy], removed: vec![text()] };
    assert_eq!(bytes(entry), [1, 1, 9, 1, 1, 2, 3, 4, 5, 1, 1, b'a', 1, 0, 4, 5]);
    let sample = |count| Sample { count, first: vec![(4, "a".into())] };
    let reason = Reason {
        base: 9,
        was_current: true,
        evidence: Evidence::Git,
        carried: 3,
        kept: sample(5),
        left_out: sample(6),
        removed: sample(7),
    };
    assert_eq!(bytes(reason), [9, 1, 2, 3, 5, 1, 4, 1, b'a', 6, 1, 4, 1, b'a', 7, 1, 4, 1, b'a']);
    let run = (CharId { author: 5, clock: 6 }, CharId { author: 5, clock: 7 });
    let tail = EntryTail { places: vec![(2, 3)], fingerprint: 4, removed_again: vec![run] };
    assert_eq!(bytes(tail), [1, 2, 3, 4, 1, 5, 6, 5, 7]);
    let intent = Intent {
        path: "a".into(),
        writer: Caller { agent: 4, pid: 5, started: 6, role: Role::Git },
        time: 4,
        work: Work::Closed { number: 7, plan: Plan::Rewrite, len: 9 },
    };
    assert_eq!(bytes(intent), [0, 1, b'a', 4, 5, 6, 2, 8, 4, 7, 2, 9]);
}

#[test]
fn a_deed_keeps_its_bytes() {
    let base = Base {
        text: vec![7],
        change: 8,
        evidence: Evidence::Git,
        is_in_doubt: true,
        brought: Some(Brought::Reset),
    };
    let git = Some(GitRun { number: 2, line: "g".into(), is_edit: true });
    let deed = Deed {
        agent: "a".into(),
        program: Program { role: Role::Tool, number: 1, git },
        path: "p".into(),
        act: Act::Save { content: Content::Absent, base },
    };
    assert_eq!(bytes(deed), [1, b'a', 3, 2, 1, 4, 1, b'g', 1, 0, 1, b'p', 0, 0, 1, 7, 8, 2, 1, 1, 1]);
    let acts =
        [Act::Rename { to: "q".into(), is_folder: true }, Act::Mode(5), Act::Folder(6), Act::RemoveFolder];
    assert_eq!(bytes(acts), [1, 0, 1, b'q', 1, 2, 5, 3, 6, 4]);
}
