//! What an agent does on its machine.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rustix::fs::RenameFlags;

use super::{Action, Room};
use crate::identity::{Caller, Role};
use crate::simulation::buffer::{new_line, words};
use crate::simulation::oracle::Verdict;
use crate::simulation::programs::{Program, Style, WHOLE_FILE_STYLES, read};

/// Few, so that two machines often choose the same.
const NEW_FILES: [&str; 3] = ["n", "m", "lib/n"];
const FOLDERS: [&str; 2] = ["lib", "src"];

impl Room {
    pub(super) fn work(&mut self, site: usize, agent: usize, action: Action, rng: &mut Rng) -> Verdict {
        let tree = self.sites[site].tree();
        let files = Vec::from_iter(tree.iter().filter(|(_, (_, text))| text.is_some()).map(|(path, _)| path));
        let Some(&path) = rng.choice(&files) else { return Ok(()) };
        let is_free = |path: &Path| {
            !tree.contains_key(path) && self.sites[site].project().join(path).parent().unwrap().is_dir()
        };
        let new_path =
            Some(PathBuf::from(NEW_FILES[rng.usize(..NEW_FILES.len())])).filter(|path| is_free(path));
        match (action, new_path) {
            (Action::Look, _) => self.look(site, agent, path).map(drop),
            (Action::Edit, _) => self.edit(site, agent, path, rng),
            (Action::Append, _) => self.save(site, agent, path, "", &(new_line(rng) + "\n"), Style::Append),
            (Action::Create, Some(path)) => {
                self.save(site, agent, &path, "", &(new_line(rng) + "\n"), Style::Truncate)?;
                self.look(site, agent, &path).map(drop)
            }
            (Action::ChangeMode, _) => {
                self.change_mode(site, agent, path, if rng.bool() { 0o755 } else { 0o600 })
            }
            (Action::Delete, _) => self.delete(site, agent, path),
            (Action::Rename, Some(to)) if rng.bool() => self.rename(site, agent, path, &to),
            (Action::Rename, _) => {
                match FOLDERS.map(|folder| (Path::new(folder), is_free(folder.as_ref()))) {
                    [(from, false), (to, true)] | [(to, true), (from, false)] => {
                        self.rename(site, agent, from, to)
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn program(&self, site: usize, agent: usize, role: Role) -> Caller {
        Caller { process: self.sites[site].machine.spawn(), role, ..self.sites[site].clis[agent] }
    }

    fn look(&mut self, site: usize, agent: usize, path: &Path) -> Verdict<String> {
        let cat = self.program(site, agent, Role::Viewer);
        let text = self.sites[site].with(|workspace| read(workspace, path, cat))?.unwrap_or_default();
        self.sites[site].machine.end(cat.process);
        self.story.push(format!("    agent {agent} sees {path:?}: {text:?}"));
        self.buffers.insert((site, agent, path.into()), text.clone());
        self.think()?;
        Ok(text)
    }

    fn edit(&mut self, site: usize, agent: usize, path: &Path, rng: &mut Rng) -> Verdict {
        // What an agent remembers under a name may be another file by now.
        let remembered =
            self.buffers.get(&(site, agent, path.into())).filter(|_| !self.ledger.has_moved_files);
        let before = match remembered {
            Some(text) => text.clone(),
            None => self.look(site, agent, path)?,
        };
        let mut lines = Vec::from_iter(before.lines().map(String::from));
        match rng.u8(..6) {
            0 if lines.len() > 2 => drop(lines.remove(rng.usize(..lines.len()))),
            1 if !lines.is_empty() => {
                let place = rng.usize(..lines.len());
                lines[place] += &format!(" {}", &new_line(rng)[..6]);
            }
            _ => lines.insert(rng.usize(..=lines.len()), new_line(rng)),
        }
        let after = lines.join("\n") + "\n";
        self.save(
            site,
            agent,
            path,
            &before,
            &after,
            WHOLE_FILE_STYLES[rng.usize(..WHOLE_FILE_STYLES.len())],
        )?;
        self.buffers.insert((site, agent, path.into()), after);
        Ok(())
    }

    fn save(
        &mut self,
        site: usize,
        agent: usize,
        path: &Path,
        before: &str,
        after: &str,
        style: Style,
    ) -> Verdict {
        self.story.push(format!("    agent {agent} saves {path:?} by {style:?}: {after:?}"));
        let own = self.own.entry((site, agent)).or_default();
        own.extend(words(after).filter(|word| !before.contains(word)));
        self.ledger.note_save(before, after, own);
        let mut program = Program::saving(self.sites[site].clis[agent], path, after, style);
        self.sites[site].with(|workspace| program.run(workspace, usize::MAX))?;
        if style == Style::Append {
            self.buffers.remove(&(site, agent, path.into()));
        }
        Ok(())
    }

    fn change_mode(&mut self, site: usize, agent: usize, path: &Path, mode: u32) -> Verdict {
        self.story.push(format!("    {path:?} gets the mode {mode:o}"));
        fs::set_permissions(self.sites[site].project().join(path), Permissions::from_mode(mode)).unwrap();
        let chmod = self.program(site, agent, Role::Tool);
        self.sites[site].with(|workspace| workspace.share_name(path, chmod));
        Ok(())
    }

    /// A delete also takes what its machine has not heard of, so all first agree on what that is.
    fn delete(&mut self, site: usize, agent: usize, path: &Path) -> Verdict {
        self.agree()?;
        let Some(text) = self.sites[site].text(path) else { return Ok(()) };
        self.story.push(format!("    deletes {path:?}"));
        self.ledger.note_save(&text, "", &Default::default());
        self.ledger.has_moved_files = true;
        let rm = self.program(site, agent, Role::Tool);
        self.sites[site].with(|workspace| workspace.unlink(path, rm))?;
        self.sites[site].machine.end(rm.process);
        self.think()?;
        Ok(self.network.deliver(&mut self.sites, site.max(1), super::Fate::Arrives).map(drop)?)
    }

    fn rename(&mut self, site: usize, agent: usize, from: &Path, to: &Path) -> Verdict {
        self.story.push(format!("    renames {from:?} to {to:?}"));
        self.ledger.has_moved_files = true;
        let mv = self.program(site, agent, Role::Tool);
        self.sites[site].with(|workspace| workspace.rename(from, to, RenameFlags::empty(), mv))?;
        self.sites[site].machine.end(mv.process);
        self.think()
    }
}
