//! What the arrival of a warp at a barrier, or its exit, does to the other warps.

use super::barrier::{BarrierMode, NamedBarrier, Target, Votes};
use super::cluster::Cluster;
use super::flow::Checked;
use super::grid::Grid;
use super::point::Point;
use crate::lanes::{self, Mask};
use crate::race::{BlockOrder, Clock, Epoch, Scope, ThreadId};
use crate::{Finding, FindingKind};

impl Cluster {
    /// Acts on the arrival that a warp has just made, if it has.
    pub fn arrive(&mut self, index: usize, grid: &Grid) -> Checked {
        match self.warps[index].arrival.as_ref().map(|arrival| arrival.target) {
            Some(Target::Named { id, threads, mode }) => {
                self.arrive_named(index, id, threads, mode, grid)
            }
            Some(Target::ClusterArrive { releases }) => {
                self.arrive_in_cluster(index, releases, grid)
            }
            Some(Target::ClusterWait) => {
                self.try_cluster_wait(index);
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Follows up the exit of a warp's last lane.
    pub fn finish_warp(&mut self, index: usize, grid: &mut Grid) -> Checked {
        let rank = self.warps[index].rank;
        self.blocks[rank].live_warps -= 1;
        self.excuse_from_barriers(index, grid);
        if self.blocks[rank].live_warps == 0 { self.blocks[rank].check_exit(grid) } else { Ok(()) }
    }

    /// Barriers that wait for everybody do not wait for a warp that has exited.
    fn excuse_from_barriers(&mut self, index: usize, grid: &Grid) {
        let rank = self.warps[index].rank;
        for id in self.blocks[rank].barriers.keys().copied().collect::<Vec<_>>() {
            self.try_complete(rank, id, grid);
        }
        if self.warps[index].cluster_arrivals == self.barrier.phase {
            self.count_cluster_arrival();
        }
    }

    fn arrive_named(
        &mut self,
        index: usize,
        id: u32,
        threads: Option<u32>,
        mode: BarrierMode,
        grid: &Grid,
    ) -> Checked {
        let here = self.arriver(index);
        let warp = &self.warps[index];
        let rank = warp.rank;
        let bit = 1 << warp.id.index();
        let barrier = self.blocks[rank].barriers.entry(id).or_insert_with(|| NamedBarrier {
            threads,
            mode,
            arrived: 0,
            waiting: 0,
            first: here,
            votes: Votes::default(),
            view: Clock::default(),
        });
        barrier.check(id, threads, mode, here, grid)?;
        barrier.arrived |= bit;
        let votes = warp.arrival.as_ref().map(|arrival| arrival.votes).unwrap_or_default();
        barrier.votes.ayes += votes.ayes;
        barrier.votes.noes += votes.noes;
        barrier.votes.poison = barrier.votes.poison.or(votes.poison);
        warp.order.gather(warp.live, &mut barrier.view);
        if mode == BarrierMode::Arrive {
            if grid.checks {
                barrier.view.add(Epoch {
                    warp: warp.id,
                    lanes: warp.live,
                    time: self.timeline.now,
                });
                self.timeline.tick(Scope::Block);
            }
            self.release(index);
        } else {
            barrier.waiting |= bit;
        }
        self.try_complete(rank, id, grid);
        Ok(())
    }

    fn try_complete(&mut self, rank: usize, id: u32, grid: &Grid) {
        let block = &mut self.blocks[rank];
        let barrier = &block.barriers[&id];
        let needed = barrier.threads.map_or(block.live_warps, |threads| threads as usize / 32);
        if (barrier.arrived.count_ones() as usize) < needed {
            return;
        }
        let Some(mut barrier) = block.barriers.remove(&id) else { return };
        let first = rank * grid.shape.block_warps();
        let waiting = || lanes::each(barrier.waiting).map(|index| first + index);
        let now = self.timeline.now;
        if grid.checks {
            // A barrier with a count does not wait for the warps that have exited.
            let is_for_all = barrier.threads.is_none() || needed == grid.shape.block_warps();
            if is_for_all && barrier.waiting == barrier.arrived {
                // It waited for the exit of the other threads, so it orders their accesses too.
                barrier.view.join(&block.exited_view);
                barrier.view.add_block(self.warps[first].id.block(), now);
                block.order = BlockOrder { barrier_time: now, view: barrier.view.clone() };
            } else {
                for warp in waiting().map(|index| &self.warps[index]) {
                    barrier.view.add(Epoch { warp: warp.id, lanes: Mask::MAX, time: now });
                }
            }
            self.timeline.tick(Scope::Block);
        }
        let (value, poison) = barrier.result();
        for index in waiting() {
            let warp = &mut self.warps[index];
            warp.order.unite(barrier.view.clone());
            let places = warp.arrival.iter().flat_map(|it| it.strands.iter().zip(&it.result_slots));
            for (strand, &slot) in places {
                if poison.is_some() {
                    lanes::each(strand.lanes)
                        .for_each(|lane| warp.registers.set_lane(slot, lane, value, poison));
                } else {
                    warp.registers.set(slot, strand.lanes, warp.live, &[value; 32]);
                }
            }
            self.release(index);
        }
    }

    fn arrive_in_cluster(&mut self, index: usize, releases: bool, grid: &Grid) -> Checked {
        let (thread, point) = self.arriver(index);
        let warp = &mut self.warps[index];
        if warp.cluster_arrivals > warp.cluster_waits {
            let message = "a thread arrives at the cluster barrier twice without waiting";
            let finding = Finding::new(FindingKind::BarrierMismatch, message);
            let finding = finding.at(grid.site(point, thread, "arrives again here"));
            return Err(finding.help("follow each `arrive` with a `wait`").into());
        }
        warp.cluster_arrivals += 1;
        let gathering = &mut self.barrier.gathering;
        if !releases {
            warp.order.gather_fenced(warp.live, Scope::Cluster, gathering);
        } else if grid.checks {
            warp.order.gather(warp.live, gathering);
            gathering.add(Epoch { warp: warp.id, lanes: warp.live, time: self.timeline.now });
            self.timeline.tick(Scope::Cluster);
        }
        self.release(index);
        self.count_cluster_arrival();
        Ok(())
    }

    fn count_cluster_arrival(&mut self) {
        let barrier = &mut self.barrier;
        barrier.missing -= 1;
        if barrier.missing == 0 {
            barrier.phase += 1;
            barrier.missing = self.blocks.iter().map(|block| block.live_warps).sum();
            barrier.released = std::mem::take(&mut barrier.gathering);
            (0..self.warps.len()).for_each(|index| self.try_cluster_wait(index));
        }
    }

    fn try_cluster_wait(&mut self, index: usize) {
        let warp = &mut self.warps[index];
        let is_waiting = warp.arrival.as_ref().is_some_and(|it| it.target == Target::ClusterWait);
        if is_waiting && warp.cluster_waits < self.barrier.phase {
            warp.cluster_waits += 1;
            warp.order.acquire_all(&self.barrier.released);
            self.blocks[warp.rank].cluster_waits = warp.cluster_waits;
            self.release(index);
        }
    }

    /// The first thread of a warp that stands at a barrier, and where.
    fn arriver(&self, index: usize) -> (ThreadId, Point) {
        let warp = &self.warps[index];
        let strand = warp.arrival.as_ref().expect("the warp is at a barrier").strands[0];
        (warp.id.thread(lanes::first(strand.lanes)), strand.point)
    }

    fn release(&mut self, index: usize) {
        let warp = &mut self.warps[index];
        for strand in warp.arrival.take().into_iter().flat_map(|arrival| arrival.strands) {
            warp.resume(strand.lanes, strand.point.next());
        }
        self.woken.push(index);
    }
}
