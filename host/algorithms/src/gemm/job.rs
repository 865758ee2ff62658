//! The steps of one product: copies of the factors if need be, the choice of a plan, and its scratch memory.

use std::any::TypeId;
use std::marker::PhantomData;

use ptxkit::matrix::Half;
use ptxkit::mem::Plain;
use ptxkit::tensor::TensorElement;
use ptxkit_gemm::{Problem, Role, STEP_BYTES};
use ptxkit_gemm_device::repack::{Copying, SIDE, gemm_repack};
use ptxkit_host::{Argument, Error, Launch, View, ViewMut};

use super::kernels::Family;
use super::launch::Launches;
use super::layout::{Checked, Storage};
use super::plan::{Plan, Task};
use super::{Gemm, Product};
use crate::algorithms::grid;
use crate::carver::{bytes_for, carve, cast, cast_view};

pub struct Job<'a, A, B, C, E> {
    gemm: &'a Gemm,
    kernels: &'a Family,
    /// As the caller has stored the matrices.
    pub layout: Checked,
    /// How A and B are stored in scratch memory, if they are.
    copies: [Option<Storage>; 2],
    uses_wgmma: bool,
    promotes: bool,
    types: PhantomData<(A, B, C, E)>,
}

impl<'a, A: TensorElement, B: TensorElement, C: Half, E: 'static> Job<'a, A, B, C, E> {
    pub fn new(product: &Product<'a, A, B, C>) -> Result<Self, Error> {
        let Product { gemm, a, b, c, layout, options } = product;
        let kernels = gemm.kernels.of::<A, B, C, E>()?;
        let layout = layout.check([a.len(), b.len(), c.as_view().len()]).map_err(Error::Launch)?;
        let tilings = || {
            kernels.roles().filter_map(|role| {
                if let Role::Hopper(tiling) = role { Some(tiling) } else { None }
            })
        };
        // A tensor map cannot be empty.
        let uses_wgmma = gemm.uses_wgmma && layout.extents[2] > 0 && tilings().next().is_some();
        let stored = [0, 1].map(|factor| layout.matrices[factor].is_transposed);
        let keeps_order = uses_wgmma && tilings().any(|tiling| tiling.transposed == stored);
        let copies = [(0, a.address()), (1, b.address())].map(|(factor, address)| {
            let storage = layout.matrices[factor];
            let is_transposed = keeps_order && storage.is_transposed;
            let is_usable = is_transposed == storage.is_transposed
                && storage.is_aligned(address, size_of::<A>());
            (!is_usable && !storage.shape.contains(&0))
                .then(|| storage.repacked(is_transposed, size_of::<A>()))
        });
        let promotes = size_of::<A>() == 1 && !options.is_fast;
        Ok(Self { gemm, kernels, layout, copies, uses_wgmma, promotes, types: PhantomData })
    }

    /// As the kernel that sums reads the matrices.
    fn read_layout(&self) -> Checked {
        let [a, b, c] = self.layout.matrices;
        Checked {
            matrices: [self.copies[0].unwrap_or(a), self.copies[1].unwrap_or(b), c],
            ..self.layout
        }
    }

    fn task(&self) -> Task {
        let Checked { extents: [m, n, k], batches, .. } = self.layout;
        let steps = k.div_ceil((STEP_BYTES / size_of::<A>()) as u32);
        let [a, b, _] = self.read_layout().matrices;
        // The largest power of two, up to a line, that divides both factors' strides.
        let alignment =
            1 << (((a.strides[1] | b.strides[1]) * size_of::<A>()) | 128).trailing_zeros();
        Task {
            batches,
            shape: if batches == 0 { [0; 2] } else { [m, n] },
            steps,
            alignment,
            transposed: [a.is_transposed, b.is_transposed],
            may_swap: TypeId::of::<A>() == TypeId::of::<B>(),
            uses_wgmma: self.uses_wgmma,
            promotes: self.promotes,
            room: self.gemm.room,
        }
    }

    pub fn plans(&self) -> impl Iterator<Item = Plan> {
        self.task().plans(self.kernels.roles())
    }

    /// The plan and its problem, unless there is nothing to do.
    fn choose(
        &self,
        wanted: Option<Plan>,
        may_slice: bool,
    ) -> Result<Option<(Plan, Problem)>, Error> {
        let layout = self.read_layout();
        if layout.matrices[2].shape.contains(&0) {
            return Ok(None);
        }
        let plan = match wanted {
            Some(wanted) => self.plans().find(|&plan| plan == wanted),
            None => self.kernels.best(self.task(), may_slice),
        };
        let plan = plan.ok_or_else(|| {
            Error::Launch("this plan is of another product: take one from `plans`".to_owned())
        })?;
        let schedule = plan.schedule(self.task()).ok_or_else(|| {
            Error::Launch(format!(
                "a C of {:?} has too many tiles: split it",
                layout.matrices[2].shape
            ))
        })?;
        let layout = if plan.is_swapped { layout.swapped() } else { layout };
        let batch_strides = layout.matrices.map(|matrix| matrix.strides[0]);
        Ok(Some((
            plan,
            Problem {
                sizes: layout.sizes(),
                batch_strides,
                schedule,
                is_swapped: plan.is_swapped.into(),
            },
        )))
    }

    /// The bytes of the copies of A and B, and of the slices' sums.
    fn parts(&self, problem: &Problem) -> [usize; 3] {
        let [a, b] = self
            .copies
            .map(|copy| copy.map_or(0, |it| it.padded_len().saturating_mul(size_of::<A>())));
        [a, b, problem.schedule.partial_sums() * size_of::<f32>()]
    }

    pub fn scratch_bytes(&self, wanted: Option<Plan>) -> Result<usize, Error> {
        Ok(self.choose(wanted, true)?.map_or(0, |(_, problem)| bytes_for(&self.parts(&problem))))
    }

    pub fn run(
        &self,
        product: &mut Product<'_, A, B, C>,
        epilogue: impl Argument<E> + Clone,
    ) -> Result<(), Error> {
        let stream = &self.gemm.stream;
        let Product { a, b, c, options, .. } = product;
        let may_slice = options.scratch.is_some() || !stream.is_captured_by_others()?;
        let Some((plan, problem)) = self.choose(options.plan, may_slice)? else { return Ok(()) };
        let parts = self.parts(&problem);
        self.gemm.scratch.lend_unless_given(
            stream,
            options.scratch.take(),
            bytes_for(&parts),
            |scratch| {
                let [mut for_a, mut for_b, mut partial] =
                    carve(stream.device(), scratch, parts, "`Product::scratch_bytes`")?;
                let (a, b) = (self.readable(0, *a, &mut for_a)?, self.readable(1, *b, &mut for_b)?);
                let partial = cast(&mut partial);
                let mut launches = Launches {
                    stream,
                    kernels: self.kernels,
                    plan,
                    problem,
                    c: c.slice_mut(..),
                    partial,
                    epilogue,
                    types: PhantomData,
                };
                let [of_a, of_b, of_c] = self.read_layout().matrices;
                // SAFETY: the layout was checked, and the plan, its problem and the scratch memory are for it.
                unsafe {
                    match plan.role {
                        Role::Hopper(tiling) => launches.sum_by_wgmma(
                            tiling,
                            self.task(),
                            (a, of_a),
                            (b, of_b),
                            of_c,
                        )?,
                        _ => launches.sum_by_mma(a, b)?,
                    }
                    launches.merge()
                }
            },
        )
    }

    /// The factor, or its copy in `memory`.
    fn readable<'b, T: Plain>(
        &self,
        factor: usize,
        items: View<'b, T>,
        memory: &'b mut ViewMut<'_, u8>,
    ) -> Result<View<'b, T>, Error> {
        let Some(copy) = self.copies[factor] else { return Ok(items) };
        let source = self.layout.matrices[factor];
        let [count, rows, columns] = source.shape;
        let squares = rows.div_ceil(SIDE as usize) * columns.div_ceil(SIDE as usize);
        let launch = Launch::blocks(grid(count.saturating_mul(squares), "parts of a factor")?);
        let copying = Copying {
            shape: [rows as u32, columns as u32],
            from: source.strides,
            to: copy.strides,
        };
        let turns = copy.is_transposed != source.is_transposed;
        let Gemm { stream, module, .. } = self.gemm;
        // SAFETY: the layout was checked, and the memory has room for the copy.
        unsafe {
            match size_of::<T>() {
                1 => stream.launch(
                    module,
                    gemm_repack::<u8>,
                    launch,
                    (cast_view::<T, u8>(items), cast::<_, u8>(memory), copying, turns),
                ),
                _ => stream.launch(
                    module,
                    gemm_repack::<u16>,
                    launch,
                    (cast_view::<T, u16>(items), cast::<_, u16>(memory), copying, turns),
                ),
            }
        }?;
        Ok(cast_view(memory.as_view()))
    }
}
