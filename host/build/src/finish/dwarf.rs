//! Reads which calls were inlined where, from the DWARF that LLVM prints at the end of the PTX.

use std::collections::HashMap;
use std::ops::Range;

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, EndianSlice, LittleEndian};

/// The file's number, the line and the column.
pub type Place = [u64; 3];

/// One inlined call. The calls that it contains come after it.
pub struct Inlined {
    /// The lines of the PTX from its first instruction to its last. Other code may lie between.
    pub lines: Range<usize>,
    pub call: Place,
    pub function: String,
    /// The index of the inlined call that it is in.
    pub parent: Option<usize>,
}

/// Assembles a `.section`. The address of a label is its line number.
fn section(lines: &[&str], name: &str, labels: &HashMap<&str, usize>) -> Vec<u8> {
    let is_header = |line: &&&str| line.split_whitespace().take(2).eq([".section", name]);
    let body = lines.iter().skip_while(|line| !is_header(line)).skip(1);
    let mut bytes = Vec::new();
    for line in body.take_while(|line| line.trim() != "}") {
        let Some((width, values)) = line.trim().strip_prefix(".b").and_then(|l| l.split_once(' '))
        else {
            continue;
        };
        for value in values.split(',') {
            // What is neither a number nor a label is a section, which starts at 0.
            let term = |term: &str| {
                let label = || labels.get(term).map_or(0, |&line| line as i64);
                term.parse().unwrap_or_else(|_| label())
            };
            let value: i64 = value.trim().split('+').map(term).sum();
            bytes.extend(value.to_le_bytes().iter().take(width.parse().unwrap_or(8) / 8));
        }
    }
    bytes
}

pub fn inlined_calls(lines: &[&str]) -> gimli::Result<Vec<Inlined>> {
    let labels = lines.iter().enumerate();
    let labels =
        labels.filter_map(|(number, line)| Some((line.strip_suffix(':')?, number))).collect();
    let info = section(lines, ".debug_info", &labels);
    let abbrev = section(lines, ".debug_abbrev", &labels);
    let abbrev = DebugAbbrev::new(&abbrev, LittleEndian);

    let mut calls = Vec::new();
    let mut origins = Vec::new();
    let mut names = HashMap::new();
    let mut units = DebugInfo::new(&info, LittleEndian).units();
    while let Some(unit) = units.next()? {
        let absolute = |offset: gimli::UnitOffset| offset.to_debug_info_offset(&unit);
        let abbreviations = unit.abbreviations(&abbrev)?;
        let mut entries = unit.entries(&abbreviations);
        let mut depth = 0;
        let mut open = Vec::<(isize, usize)>::new();
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            while open.pop_if(|(level, _)| *level >= depth).is_some() {}
            if let Some(AttributeValue::String(name)) = entry.attr_value(gimli::DW_AT_name)? {
                names.insert(absolute(entry.offset()), name);
            }
            if entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            let get = |name: gimli::DwAt| entry.attr_value(name).map(number);
            origins.push(match entry.attr_value(gimli::DW_AT_abstract_origin)? {
                Some(AttributeValue::UnitRef(offset)) => absolute(offset),
                Some(AttributeValue::DebugInfoRef(offset)) => Some(offset),
                _ => None,
            });
            calls.push(Inlined {
                lines: get(gimli::DW_AT_low_pc)? as usize..get(gimli::DW_AT_high_pc)? as usize,
                call: [
                    get(gimli::DW_AT_call_file)?,
                    get(gimli::DW_AT_call_line)?,
                    get(gimli::DW_AT_call_column)?,
                ],
                function: String::new(),
                parent: open.last().map(|&(_, index)| index),
            });
            open.push((depth, calls.len() - 1));
        }
    }
    for (call, origin) in calls.iter_mut().zip(origins) {
        call.function =
            names.get(&origin).map(|name| name.to_string_lossy().into()).unwrap_or_default();
    }
    Ok(calls)
}

fn number(value: Option<AttributeValue<EndianSlice<'_, LittleEndian>>>) -> u64 {
    match value {
        Some(AttributeValue::Addr(number) | AttributeValue::FileIndex(number)) => number,
        other => other.and_then(|value| value.udata_value()).unwrap_or(0),
    }
}
