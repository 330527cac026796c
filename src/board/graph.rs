//! Orders new tasks by their dependencies.

/// Positions in an order in which each comes after those it `needs`, and otherwise as given.
/// The error is a cycle, with its first member repeated at the end.
pub fn sort(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        OnPath,
        Placed,
    }
    let mut marks = vec![Mark::New; needs.len()];
    let mut order = Vec::new();
    // A stack of its own, since a chain can be as long as the board.
    let mut path = Vec::new();
    let mut roots = 0..needs.len();
    loop {
        let next = match path.last_mut() {
            Some((_, open)) => Iterator::next(open),
            None => roots.next(),
        };
        match next.map(|node| (node, marks[node])) {
            Some((node, Mark::New)) => {
                marks[node] = Mark::OnPath;
                path.push((node, needs[node].iter().copied()));
            }
            Some((node, Mark::OnPath)) => {
                let cycle = path.iter().map(|&(member, _)| member).skip_while(|&member| member != node);
                return Err(cycle.chain([node]).collect());
            }
            Some((_, Mark::Placed)) => {}
            None => {
                let Some((node, _)) = path.pop() else { return Ok(order) };
                marks[node] = Mark::Placed;
                order.push(node);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::sort;

    #[test]
    fn dependencies_come_first_and_a_cycle_is_named() {
        assert_eq!(sort(&[vec![2], vec![], vec![1], vec![0, 1]]), Ok(vec![1, 2, 0, 3]));
        assert_eq!(sort(&[vec![1], vec![2], vec![1]]), Err(vec![1, 2, 1]));
        assert_eq!(sort(&[vec![0]]), Err(vec![0, 0]));
    }
}
