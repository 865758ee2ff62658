//! For each line of the PTX, the inlined call that it belongs to.
//!
//! PTX's DWARF gives a call one range, so the ranges of interleaved calls overlap, as in any unrolled loop.

use std::collections::{BTreeSet, HashMap};

use super::comments::{self, Callers};
use super::dwarf::Inlined;

/// LLVM's comment on each `.loc` tells such calls apart.
pub fn by_comments(calls: &[Inlined], comments: &[&str]) -> Vec<Option<usize>> {
    let mut by_callers = HashMap::<Callers, Vec<usize>>::new();
    for (index, call) in calls.iter().enumerate() {
        let chain = std::iter::successors(Some(call), |call| Some(&calls[call.parent?]));
        let callers = chain.map(|call| [call.call[1], call.call[2]]).collect();
        by_callers.entry(callers).or_default().push(index);
    }
    let owner = |(line, comment): (usize, &&str)| {
        let alike = by_callers.get(&comments::callers(comment))?.iter().copied();
        let around = alike.filter(|&index| calls[index].lines.contains(&line));
        around.min_by_key(|&index| calls[index].lines.len())
    };
    comments.iter().enumerate().map(owner).collect()
}

/// libnvvm writes no such comments, but it has a label wherever the call changes. So a call's first and last
/// stretches are certain, and these show which function each line of the source is in.
pub fn by_ranges(calls: &[Inlined], lines: &[&str]) -> Vec<Option<usize>> {
    let mut stretch_of = Vec::with_capacity(lines.len());
    let mut places = Vec::with_capacity(lines.len());
    let (mut stretch, mut has_code, mut place) = (0, false, "");
    for line in lines {
        if line.starts_with("$L__tmp") || line.starts_with("$L__func_") {
            stretch += usize::from(std::mem::take(&mut has_code));
        } else if let Some(numbers) = line.strip_prefix("\t.loc\t") {
            place = numbers.rsplit_once(' ').map_or(numbers, |(file_and_line, _)| file_and_line);
        } else {
            has_code |= line.starts_with('\t');
        }
        stretch_of.push(stretch);
        places.push(place);
    }

    // A call comes before those inside it, so the innermost is the one that stays.
    let spans = Vec::from_iter(calls.iter().map(|call| {
        let stretch = |line: usize| stretch_of.get(line).copied().unwrap_or(0);
        stretch(call.lines.start)..stretch(call.lines.end)
    }));
    let mut certain = vec![None; stretch + 1];
    for (index, span) in spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
        (certain[span.start], certain[span.end - 1]) = (Some(index), Some(index));
    }
    let caller = |call: &Inlined| call.parent.map_or("", |parent| calls[parent].function.as_str());
    let mut functions: HashMap<String, &str> = calls
        .iter()
        .map(|call| (format!("{} {}", call.call[0], call.call[1]), caller(call)))
        .collect();
    for (line, text) in lines.iter().enumerate() {
        if let Some(index) = certain[stretch_of[line]].filter(|_| text.starts_with("\t.loc\t")) {
            functions.insert(places[line].to_owned(), &calls[index].function);
        }
    }

    let mut events = vec![Vec::new(); stretch + 2];
    for (index, span) in spans.iter().enumerate().filter(|(_, span)| !span.is_empty()) {
        [span.start, span.end].iter().for_each(|&at| events[at].push(index));
    }
    // The calls whose range holds the stretch, by their function and then the shortest first.
    let mut open = BTreeSet::new();
    let mut reached = 0;
    let owner = |(&stretch, place): (&usize, &&str)| {
        for &index in events[reached.min(stretch + 1)..=stretch].iter().flatten() {
            let key = (calls[index].function.as_str(), spans[index].len(), index);
            let _ = open.remove(&key) || open.insert(key);
        }
        reached = stretch + 1;
        certain[stretch].or_else(|| {
            let function = *functions.get(*place)?;
            open.range((function, 0, 0)..).next().filter(|it| it.0 == function).map(|it| it.2)
        })
    };
    stretch_of.iter().zip(&places).map(owner).collect()
}
