//! Finds the items that make a step fail for a whole batch.

use anyhow::Result;

/// A run of the items, and what the step made of it.
pub type Part<'a, T, V, E> = (&'a [T], Result<V, E>);

/// Splits `items` into runs that pass and runs that fail, in order. A run that fails has one item,
/// unless its halves pass by themselves. The outer error of `attempt` ends the search.
pub fn bisect<'a, T, V, E>(
    items: &'a [T],
    attempt: &mut impl FnMut(&'a [T]) -> Result<Result<V, E>>,
) -> Result<Vec<Part<'a, T, V, E>>> {
    let outcome = attempt(items)?;
    if outcome.is_err() && items.len() > 1 {
        let (first, second) = items.split_at(items.len() / 2);
        let mut parts = bisect(first, attempt)?;
        parts.extend(bisect(second, attempt)?);
        if parts.iter().any(|(_, outcome)| outcome.is_err()) {
            return Ok(parts);
        }
    }
    Ok(vec![(items, outcome)])
}

#[cfg(test)]
mod tests {
    use super::*;

    const ITEMS: [u8; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

    fn guilty(fails: impl Fn(&[u8]) -> bool) -> Vec<&'static [u8]> {
        let parts =
            bisect(&ITEMS, &mut |run| Ok(if fails(run) { Err(()) } else { Ok(()) })).unwrap();
        assert!(parts.iter().flat_map(|part| part.0).eq(&ITEMS));
        parts.into_iter().filter(|part| part.1.is_err()).map(|part| part.0).collect()
    }

    #[test]
    fn each_guilty_item_is_found() {
        assert_eq!(guilty(|run| run.contains(&2) || run.contains(&7)), [[2], [7]]);
    }

    #[test]
    fn items_that_fail_only_together_are_reported_together() {
        assert_eq!(guilty(|run| run.contains(&1) && run.contains(&2)), [[0, 1, 2, 3]]);
    }
}
