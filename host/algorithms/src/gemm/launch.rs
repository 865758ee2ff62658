//! The launches that carry out a plan: one that sums, and one that merges its slices.

use std::marker::PhantomData;

use ptxkit::__private::handle;
use ptxkit::matrix::Half;
use ptxkit::mem::Global;
use ptxkit::tensor::{TensorElement, TensorMap};
use ptxkit_gemm::{PartialBlock, Problem, Role, STEP_BYTES, Tiling, ampere, merge};
use ptxkit_host::{
    Argument, Error, L2Promotion, Launch, Stream, Tensor, TensorLayout, View, ViewMut,
};

use super::kernels::{Family, Loaded};
use super::layout::Storage;
use super::plan::{Plan, Task};

type Map = TensorMap<()>;
type Partial = Global<[PartialBlock]>;

/// Its methods need the plan and the problem to be for each other and for the factors, and the memory to hold
/// what they write.
pub struct Launches<'a, C: Half, E, Given> {
    pub stream: &'a Stream,
    pub kernels: &'a Family,
    pub plan: Plan,
    pub problem: Problem,
    pub c: ViewMut<'a, C>,
    pub partial: ViewMut<'a, PartialBlock>,
    pub epilogue: Given,
    pub types: PhantomData<E>,
}

impl<C: Half, E: 'static, Given: Argument<E> + Clone> Launches<'_, C, E, Given> {
    /// # Safety
    /// [The rule](Launches) holds.
    pub unsafe fn sum_by_wgmma<A: TensorElement, B: TensorElement>(
        &mut self,
        tiling: Tiling,
        task: Task,
        a: (View<'_, A>, Storage),
        b: (View<'_, B>, Storage),
        c_storage: Storage,
    ) -> Result<(), Error> {
        let Self { plan, problem, .. } = *self;
        let [a_tile, b_tile] = plan.tile();
        let [a_share, b_share] = plan.as_computed(plan.shares());
        let [a, b] =
            plan.as_computed([Source::new(a, a_tile, a_share)?, Source::new(b, b_tile, b_share)?]);
        // SAFETY: only the kernel that borrows C gets this.
        let items = unsafe {
            View::<C>::from_raw(
                self.stream.device(),
                self.c.as_view().address(),
                self.c.as_view().len(),
            )
        };
        // A tensor copy stores whole chunks of 16 bytes, even past the end of a row.
        let has_map = !plan.is_swapped
            && c_storage.is_aligned(items.address(), size_of::<C>())
            && c_storage.shape[2].is_multiple_of(8);
        let c_map = has_map.then(|| tensor(items, c_storage, 16)).transpose()?;
        // More clusters than this would not end any sooner, and would only draw more power.
        let (units, workers) = (problem.schedule.units(), plan.workers(task));
        let rounds = units.div_ceil(workers);
        let clusters = if plan.slices() == 1 { units.div_ceil(rounds) } else { units.min(workers) };
        let size = plan.cluster_size();
        let launch = Launch::blocks((size, clusters)).dynamic_shared(tiling.shared_bytes);
        let launch = if size > 1 { launch.cluster(size) } else { launch };

        let Loaded { module, name, .. } = self.kernels.kernel(plan.role);
        let kernel = || {
            handle::<([[u32; 2]; 2], bool, Problem, Global<[C]>, Partial, E, Map, Map, Map, Map, Map)>(
                name, None,
            )
        };
        let (c, partial) = (self.c.slice_mut(..), self.partial.slice_mut(..));
        let arguments = (
            [a.rows, b.rows],
            c_map.is_some(),
            problem,
            c,
            partial,
            self.epilogue.clone(),
            &a.whole,
            a.edge(),
            &b.whole,
            b.edge(),
            c_map.as_ref().unwrap_or(&a.whole),
        );
        // SAFETY: the caller's promise.
        unsafe { self.stream.launch(module, kernel, launch, arguments) }
    }

    /// # Safety
    /// [The rule](Launches) holds.
    pub unsafe fn sum_by_mma<A: TensorElement, B: TensorElement>(
        &mut self,
        a: View<'_, A>,
        b: View<'_, B>,
    ) -> Result<(), Error> {
        // Even a copy of no bytes needs an aligned source, which an empty factor need not be.
        let (device, aligned) = (self.stream.device(), self.c.as_view().address() / 16 * 16);
        // SAFETY: the kernel gets none of that memory.
        let empty = unsafe {
            (
                View::from_raw(device, aligned, 1).slice(..0),
                View::from_raw(device, aligned, 1).slice(..0),
            )
        };
        let (a, b) = if self.problem.sizes.extents[2] > 0 { (a, b) } else { empty };
        let launch =
            Launch::blocks(self.problem.schedule.units()).dynamic_shared(ampere::SHARED_BYTES);

        let Loaded { module, name, .. } = self.kernels.kernel(Role::Ampere);
        let kernel = || handle::<(&[A], &[B], Global<[C]>, Partial, Problem, E)>(name, None);
        let arguments = (
            a,
            b,
            self.c.slice_mut(..),
            self.partial.slice_mut(..),
            self.problem,
            self.epilogue.clone(),
        );
        // SAFETY: the caller's promise.
        unsafe { self.stream.launch(module, kernel, launch, arguments) }
    }

    /// Adds up the slices, if there are any.
    ///
    /// # Safety
    /// [The rule](Launches) holds, and the stream's last launch is the one that sums.
    pub unsafe fn merge(self) -> Result<(), Error> {
        let Self { stream, kernels, plan, problem, c, partial, epilogue, .. } = self;
        if plan.slices() == 1 {
            return Ok(());
        }
        let Loaded { module, name, .. } = kernels.kernel(Role::Merge);
        let kernel = || handle::<(Global<[C]>, Partial, Problem, E)>(name, None);
        let [x, y, z] = merge::grid(&problem);
        // SAFETY: it waits for the kernel that sums. The rest is the caller's promise.
        unsafe {
            stream.launch(
                module,
                kernel,
                Launch::blocks((x, y, z)).dependent(),
                (c, partial, problem, epilogue),
            )
        }
    }
}

/// The host's side of a [`Source`](ptxkit_gemm::hopper::Source).
struct Source<'a> {
    whole: Tensor<'a, ()>,
    lower: Option<Tensor<'a, ()>>,
    rows: [u32; 2],
}

impl<'a> Source<'a> {
    fn new<T: TensorElement>(
        (items, storage): (View<'a, T>, Storage),
        tile: u32,
        share: u32,
    ) -> Result<Self, Error> {
        let tensor = |rows: u32| tensor(items, storage, rows);
        if storage.is_transposed {
            return Ok(Self { whole: tensor(64)?, lower: None, rows: [share; 2] });
        }
        let extent = storage.shape[1] as u32;
        // The count is even, since neighbouring sums are rounded together. A share that is all outside still sends those.
        let last = match extent % tile {
            0 => share,
            _ => (extent % share).max(1).next_multiple_of(2),
        };
        let lower = (last < share).then(|| tensor(last)).transpose()?;
        Ok(Self { whole: tensor(share)?, lower, rows: [share, last] })
    }

    fn edge(&self) -> &Tensor<'a, ()> {
        self.lower.as_ref().unwrap_or(&self.whole)
    }
}

/// For boxes of so many rows of one matrix, each as long as a step.
fn tensor<T: TensorElement>(
    items: View<'_, T>,
    storage: Storage,
    rows: u32,
) -> Result<Tensor<'_, ()>, Error> {
    let [batch_stride, stride] = storage.strides;
    let layout = TensorLayout::new(storage.shape)
        .strides([batch_stride, stride, 1])
        .l2_promotion(L2Promotion::Bytes128);
    Tensor::untyped(
        items,
        layout,
        [1, rows as usize, STEP_BYTES / size_of::<T>()],
        STEP_BYTES as u32,
    )
}
