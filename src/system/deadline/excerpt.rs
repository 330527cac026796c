use std::collections::VecDeque;

/// Of each stream, this much of its start and of its end is kept.
const KEPT_BYTES: usize = 32 << 10;

/// The start and the end of a stream of any length.
#[derive(Default)]
pub struct Excerpt {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Excerpt {
    pub fn push(&mut self, text: &str) {
        let (first, rest) = text.as_bytes().split_at(text.len().min(KEPT_BYTES - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        self.left_out += self.end.drain(..self.end.len().saturating_sub(KEPT_BYTES)).len();
    }

    pub fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends_and_counts_the_rest() {
        let mut excerpt = Excerpt::default();
        ["first\n", &"x".repeat(3 * KEPT_BYTES), "last\n"].into_iter().for_each(|text| excerpt.push(text));
        let text = excerpt.into_text();
        assert!(text.starts_with("first\nx") && text.ends_with("xlast\n"));
        assert!(text.contains(&format!("\n[{} bytes left out]\n", KEPT_BYTES + 11)));
    }
}
