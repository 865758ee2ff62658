//! Some lanes of a group would miss a collective.

#![forbid(unsafe_code)]

use ptxkit::prelude::*;
use ptxkit::safe::*;

#[kernel(safe)]
pub fn half_a_warp(block: Block<32>) {
    if lane::id() < 16 {
        block.warp().shuffle(1_u32, 20); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn part_of_a_filter(block: Block<32>, input: &[u32]) {
    let value = input[block.global_index()];
    if let Some(group) = block.warp().filter(value > 0)
        && value > 1
    {
        group.sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn under_another_vote(block: Block<32>, input: &[u32]) {
    let value = input[block.global_index()];
    let by_size = block.warp().partition(value > 9);
    if let Some(_odd) = block.warp().filter(value % 2 == 1) {
        by_size.sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn chosen_group(block: Block<32>, input: &[u32]) {
    let value = input[block.global_index()];
    let group = block.warp().filter(value > 0).unwrap_or(block.lanes());
    group.sync(); //~ lanes may bring different groups
}

#[kernel(safe)]
pub fn group_of_an_earlier_round(block: Block<32>, input: &[u32]) {
    let mut kept = None;
    for &bound in input {
        kept = block.warp().filter(lane::id() < bound).or(kept);
    }
    if let Some(group) = kept {
        group.sync(); //~ lanes may bring different groups
    }
}

#[kernel(safe)]
pub fn parent_after_a_childs_vote(block: Block<32>, input: &[u32]) {
    let value = input[block.global_index()];
    if block.warp().partition(value > 9).any(value == 0) {
        block.warp().sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn one_segment(block: Block<32>) {
    let segment = block.warp().segment::<8>();
    if segment.any(lane::id() == 0) {
        segment.sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn loop_that_groups_leave(block: Block<32>, input: &[u32]) {
    for &bound in input {
        let is_done = lane::id() < bound;
        block.warp().partition(is_done).sync(); //~ not all lanes of the group
        if is_done {
            break;
        }
    }
}

#[kernel(safe)]
pub fn shuffle_from_a_neighbour(block: Block<32>, input: &[u32]) {
    if block.warp().shuffle(input[block.global_index()], lane::id() ^ 1) == 0 {
        block.warp().sync(); //~ a shuffle
    }
}

#[kernel(safe)]
pub fn swapped_appenders(block: Block<32>, mut a: Appender<u32>, mut b: Appender<u32>) {
    if lane::id() == 0 {
        core::mem::swap(&mut a, &mut b);
    }
    a.push_if(block.warp(), true, 1); //~ may use different buffers
}

#[kernel(safe)]
pub fn elected_lane(block: Block<32>) {
    if block.warp().elect() {
        block.warp().ballot(true); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn one_sub_warp_of_a_pair(block: Block<32>) {
    let warp = block.warp();
    if warp.sub_warp::<8>().any(lane::id() == 0) {
        warp.sub_warp::<16>().sync(); //~ not all lanes of the group
    }
}

#[kernel(safe)]
pub fn leader_of_a_group(block: Block<32>, input: &[u32]) {
    let peers = block.warp().partition_by(input[block.global_index()]);
    peers.once(|| peers.reduce(1_u32, Sum)); //~ not all lanes of the group
}

#[kernel(safe)]
pub fn vote_of_an_earlier_round(block: Block<32>, input: &[u32]) {
    let mut earlier = true;
    for &bound in input {
        let vote = lane::id() < bound;
        if let Some(group) = block.warp().filter(vote)
            && earlier
        {
            group.sync(); //~ not all lanes of the group
        }
        earlier = vote;
    }
}

#[kernel(safe)]
pub fn operator_of_a_scan(block: Block<32>) {
    let warp = block.warp();
    warp.scan(1, |a: u32, b: u32| a + warp.shuffle(b, 0)); //~ not all lanes of the group
}

/// An empty key takes no instruction, so this makes a group without a collective.
#[kernel(safe)]
pub fn chosen_group_made_anew(block: Block<32>, input: &[u32]) {
    let group = block.warp().filter(input[block.global_index()] > 0).unwrap_or(block.lanes());
    group.partition_by(()).sync(); //~ lanes may bring different groups
}
