//! The files of an `apply_patch` call, which Codex and opencode both offer.

use super::Write;

pub fn writes(patch: &str) -> Vec<Write> {
    // Lines of a file start with `+`, `-` or a space, so they are never taken for a header.
    let headers = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(':'));
    headers
        .filter_map(|(action, path)| match action {
            "Update File" | "Move to" => Some(Write::Edit(path.trim().into())),
            "Add File" | "Delete File" => Some(Write::Whole(path.trim().into())),
            _ => None,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Write::{Edit, Whole};

    #[test]
    fn every_header_counts_and_no_content_does() {
        let patch = "*** Begin Patch\r\n*** Add File: a: b.txt\r\n+*** Delete File: added\n\
            *** Update File: old.rs\n*** Move to: new.rs\n@@\n *** Add File: context\n*** End of File\n\
            *** Delete File: /gone\n*** End Patch";
        let expected =
            [Whole("a: b.txt".into()), Edit("old.rs".into()), Edit("new.rs".into()), Whole("/gone".into())];
        assert_eq!(super::writes(patch), expected);
    }
}
