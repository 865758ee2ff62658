//! Votes.

use ptxkit::prelude::*;

in_place! { |block, value, operand|
    vote_ballot: u32 = block.warp().ballot(value > operand).bits();
    vote_all: u32 = block.warp().all(value > operand).into();
    vote_any: u32 = block.warp().any(value > operand).into();
    vote_agree: u32 = block.warp().agree(value > operand).into();
    vote_rank: u32 = block.warp().partition(value > operand).rank();
}
