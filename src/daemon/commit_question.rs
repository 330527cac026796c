//! Answers what `commit` and `pull` ask of the history.

use mountd::{AgentName, Filesystem, Renames};
use postcard::to_stdvec as pack;

use crate::failure::Result;
use crate::path::RoomPath;
use crate::protocol::Difference;
use crate::protocol::commits::{CommitQuestion, Past, Work};

pub fn answer(files: &Filesystem, question: CommitQuestion) -> Result<Vec<u8>> {
    let packed = match question {
        CommitQuestion::WorkSoFar { agents } => pack(&work_so_far(files, agents)?),
        CommitQuestion::Pasts { paths } => {
            let renames = files.renames()?;
            pack(&paths.iter().map(|path| past(files, &renames, path)).collect::<Result<Vec<_>>>()?)
        }
        CommitQuestion::PastTexts { path } => pack(&files.past_texts(path.as_ref())?),
        CommitQuestion::IsSoleWork { path, committed, work } => {
            pack(&files.is_sole_work(path.as_ref(), &committed, &work.agents, work.until)?)
        }
        CommitQuestion::Share { path, committed, work } => pack(
            &files.share_until(path.as_ref(), committed, &work.agents, work.until)?.map(Difference::from),
        ),
        CommitQuestion::WritersBelow { path, since } => pack(&files.writers_below(path.as_ref(), since)?),
        CommitQuestion::AloneSince { agents, since } => pack(&files.alone_since(&agents, since)?),
        CommitQuestion::FirstJoined { agents } => pack(&files.first_joined(&agents)?),
        CommitQuestion::Record(taken) => pack(&files.record_commit(&taken)?),
        CommitQuestion::Recorded => pack(&files.recorded_commits()?),
    };
    Ok(packed?)
}

fn work_so_far(files: &Filesystem, agents: Vec<AgentName>) -> Result<Work> {
    let known = files.agents();
    if let Some(stranger) = agents.iter().find(|&name| known.iter().all(|agent| agent.name != *name)) {
        return Err(mountd::Error::UnknownAgent(stranger.clone()).into());
    }
    Ok(Work { agents, until: files.latest_change()? })
}

fn past(files: &Filesystem, renames: &Renames, path: &RoomPath) -> Result<Past> {
    let earlier = renames.before(path.as_ref(), u64::MAX);
    let earlier_names =
        Vec::from_iter(earlier.map(|(name, rename)| (RoomPath::new(&name), rename.agent.clone())));
    let renamed_to = renames.away_from(path.as_ref()).map(|rename| {
        let name = renames.name_now(path.as_ref(), rename.number.saturating_sub(1));
        (RoomPath::new(&name), rename.agent.clone())
    });
    let mut provenance = files.provenance(path.as_ref())?;
    // A change of mode is noted under the name that the file had then.
    for (name, _) in &earlier_names {
        if provenance.mode_change.is_none() {
            provenance.mode_change = files.provenance(name.as_ref())?.mode_change;
        }
    }
    Ok(Past { provenance, earlier_names, renamed_to })
}
