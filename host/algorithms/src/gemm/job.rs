//! The launches of one product: copies of the factors if need be, the sums, and the merge of their slices.

use std::any::TypeId;
use std::marker::PhantomData;

use ptxkit::matrix::Half;
use ptxkit::mem::{Global, Plain};
use ptxkit::tensor::{TensorElement, TensorMap};
use ptxkit_gemm::{PartialBlock, Problem, Role, STEP_BYTES, ampere, merge};
use ptxkit_gemm_device::repack::{Copying, SIDE, gemm_repack};
use ptxkit_host::{Argument, Error, L2Promotion, Launch, Tensor, TensorLayout, View, ViewMut};

use super::kernels::Loaded;
use super::layout::{Checked, Storage};
use super::plan::{Plan, Task, plans_of};
use super::{Gemm, Product};
use crate::algorithms::grid;
use crate::carver::{bytes_for, carve, cast, cast_view};

type Map = TensorMap<()>;
type Partial = Global<[PartialBlock]>;

pub struct Job<'a, A, B, C, E> {
    gemm: &'a Gemm,
    kernels: &'a [Loaded],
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
            kernels.iter().filter_map(|it| {
                if let Role::Hopper(tiling) = it.role { Some(tiling) } else { None }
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
        let strides = self.read_layout().matrices.map(|matrix| matrix.strides[1] * size_of::<A>());
        // The largest power of two, up to a line, that divides both factors' strides.
        let alignment = 1 << (strides[0] | strides[1] | 128).trailing_zeros();
        Task {
            batches,
            shape: [m, n],
            steps,
            alignment,
            multiprocessors: self.gemm.multiprocessors,
        }
    }

    pub fn plans(&self) -> impl Iterator<Item = Plan> {
        let [a, b, c] = self.read_layout().matrices;
        let stored = [a.is_transposed, b.is_transposed];
        let suits = move |&(role, is_swapped): &(Role, bool)| match role {
            _ if c.shape.contains(&0) || is_swapped && TypeId::of::<A>() != TypeId::of::<B>() => {
                false
            }
            Role::Hopper(tiling) => {
                let order = if is_swapped { [stored[1], stored[0]] } else { stored };
                self.uses_wgmma && tiling.transposed == order && (tiling.promotes || !self.promotes)
            }
            Role::Ampere => !self.uses_wgmma && !is_swapped,
            _ => false,
        };
        let ways = self.kernels.iter().flat_map(|it| [(it.role, false), (it.role, true)]);
        let task = self.task();
        ways.filter(suits).flat_map(move |(role, is_swapped)| plans_of(role, is_swapped, task))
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
            None => self
                .plans()
                .filter(|plan| may_slice || plan.slices() == 1)
                .min_by(|one, other| one.cost.total_cmp(&other.cost)),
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
                let [mut for_a, mut for_b, partial] =
                    carve(stream.device(), scratch, parts, "`Product::scratch_bytes`")?;
                let factors =
                    (self.readable(0, *a, &mut for_a)?, self.readable(1, *b, &mut for_b)?);
                self.launch(plan, problem, factors, c, partial, epilogue)
            },
        )
    }

    fn launch(
        &self,
        plan: Plan,
        problem: Problem,
        (a, b): (View<'_, A>, View<'_, B>),
        c: &mut ViewMut<'_, C>,
        mut partial: ViewMut<'_, u8>,
        epilogue: impl Argument<E> + Clone,
    ) -> Result<(), Error> {
        let stream = &self.gemm.stream;
        let device = stream.device();
        let Loaded { module, name, .. } = self.kernel(plan.role);
        let units = problem.schedule.units();
        let (whole, sums, last) =
            (c.slice_mut(..), cast::<_, PartialBlock>(&mut partial), epilogue.clone());
        if let Role::Hopper(tiling) = plan.role {
            let [a_storage, b_storage, _] = self.read_layout().matrices;
            let [a_box, b_box] = plan.as_computed(tiling.boxes);
            let [[a, a_edge], [b, b_edge]] =
                plan.as_computed([tensors(a, a_storage, a_box)?, tensors(b, b_storage, b_box)?]);
            // More clusters than this would not end any sooner, and would only draw more power.
            let workers = plan.workers(self.task());
            let rounds = units.div_ceil(workers);
            let clusters =
                if plan.slices() == 1 { units.div_ceil(rounds) } else { units.min(workers) };
            let mut launch =
                Launch::blocks(clusters * plan.cluster).dynamic_shared(tiling.shared_bytes);
            if plan.is_paired() {
                launch = launch.cluster(plan.cluster);
            }
            let kernel = || {
                ptxkit::__private::handle::<(Map, Map, Map, Map, Global<[C]>, Partial, Problem, E)>(
                    name, None,
                )
            };
            // SAFETY: the layout was checked, the plan is for this kernel, and C and the scratch memory are borrowed alone.
            unsafe {
                stream.launch(
                    module,
                    kernel,
                    launch,
                    (&a, &a_edge, &b, &b_edge, whole, sums, problem, last),
                )
            }?;
        } else {
            // Even a copy of no bytes needs an aligned source, which an empty factor need not be.
            let aligned = whole.as_view().address() / 16 * 16;
            // SAFETY: the kernel gets none of that memory.
            let empty = unsafe {
                (
                    View::from_raw(device, aligned, 1).slice(..0),
                    View::from_raw(device, aligned, 1).slice(..0),
                )
            };
            let (a, b) = if problem.sizes.extents[2] > 0 { (a, b) } else { empty };
            let launch = Launch::blocks(units).dynamic_shared(ampere::SHARED_BYTES);
            let kernel = || {
                ptxkit::__private::handle::<(&[A], &[B], Global<[C]>, Partial, Problem, E)>(
                    name, None,
                )
            };
            // SAFETY: as above.
            unsafe { stream.launch(module, kernel, launch, (a, b, whole, sums, problem, last)) }?;
        }
        if plan.slices() == 1 {
            return Ok(());
        }
        let Loaded { module, name, .. } = self.kernel(Role::Merge);
        let kernel = || ptxkit::__private::handle::<(Global<[C]>, Partial, Problem, E)>(name, None);
        let [x, y, z] = merge::grid(&problem);
        let arguments = (c.slice_mut(..), cast::<_, PartialBlock>(&mut partial), problem, epilogue);
        // SAFETY: it follows the kernel that sums, and waits for that.
        unsafe { stream.launch(module, kernel, Launch::blocks((x, y, z)).dependent(), arguments) }
    }

    fn kernel(&self, role: Role) -> &Loaded {
        self.kernels
            .iter()
            .rfind(|it| it.role == role)
            .expect("plans come from the kernels, and each product can merge")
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

/// For a factor's [two maps](ptxkit_gemm::hopper::Maps).
fn tensors<T: TensorElement>(
    items: View<'_, T>,
    storage: Storage,
    box_rows: u32,
) -> Result<[Tensor<'_, ()>; 2], Error> {
    let [batch_stride, stride] = storage.strides;
    let layout = TensorLayout::new(storage.shape)
        .strides([batch_stride, stride, 1])
        .l2_promotion(L2Promotion::Bytes128);
    let tensor = |rows| {
        Tensor::untyped(items, layout, [1, rows, STEP_BYTES / size_of::<T>()], STEP_BYTES as u32)
    };
    Ok([
        tensor(box_rows as usize)?,
        tensor(ptxkit_gemm::hopper::edge_rows(storage.shape[1] as u32, box_rows) as usize)?,
    ])
}
