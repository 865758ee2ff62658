//! Clusters.

use ptxkit::prelude::*;

#[allow(unused_imports, reason = "these kernels need sm_90")]
use super::pass;

in_place! { |block, value, operand|
    cluster_barrier @ 90: u32 = pass(block, value, || Cluster::current().sync());
    cluster_rank @ 90: u32 = value * Cluster::current().size() + Cluster::current().rank();
    cluster_read @ 90: u32 = value + Cluster::current().map_unchecked(shared!([u32; 256]).at(block.rank()), operand).read();
    cluster_owner @ 90: u32 = Cluster::current().map_unchecked(shared!(u32), value).owner();
}
