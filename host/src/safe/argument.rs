//! The arguments for the types of `ptxkit::safe`.

use ptxkit::__private::{Extent2, HasFields};
use ptxkit::mem::{Plain, ReadOnly};
use ptxkit::safe::{self, Appender, FieldArguments, Layout, Out};
use ptxkit_ptx::Usage;

use super::{Array, ArrayMut};
use crate::argument::Encoder;
use crate::{Argument, Arguments, Buffer, Error, View, ViewMut};

/// The encoder's state for these.
#[derive(Default)]
pub struct Encoding {
    /// Of one block, if the launch is a safe one.
    pub threads: Option<usize>,
    pub(super) cover: Option<Cover>,
    /// The innermost struct whose fields are being encoded.
    pub open_struct: Option<Box<Struct>>,
}

/// The grid that covers all outputs so far.
#[derive(Clone, Copy)]
pub(super) struct Cover {
    pub blocks: [usize; 2],
    has_two_axes: bool,
}

/// Bytes in the layout of a C struct.
pub struct Struct {
    bytes: Vec<u8>,
    align: usize,
}

impl Struct {
    pub fn push(&mut self, field: &[u8], align: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(align), 0);
        self.bytes.extend_from_slice(field);
        self.align = self.align.max(align);
    }
}

impl Encoder<'_> {
    #[inline]
    fn output<T: Plain, L: Layout>(
        &mut self,
        items: View<'_, T>,
        extent: L::Extent,
    ) -> Result<(), Error> {
        let mut blocks = L::blocks(extent, self.safe.threads.unwrap_or(1), size_of::<T>());
        if let Some(earlier) = self.safe.cover {
            if earlier.has_two_axes != L::HAS_TWO_AXES {
                return Err(self.refusal(
                    "has the layout `Tiles`, and another has a layout for a grid of one dimension: give \
                     all outputs `Tiles`, or none",
                ));
            }
            blocks = [0, 1].map(|axis| blocks[axis].max(earlier.blocks[axis]));
        }
        self.safe.cover = Some(Cover { blocks, has_two_axes: L::HAS_TWO_AXES });
        self.address(self.own(items)?, Usage::Write)?;
        self.value(extent)
    }

    fn optional<T: Plain>(&mut self, items: Option<View<'_, T>>) -> Result<(), Error> {
        match items {
            Some(items) => self.slice(self.own(items)?, Usage::Read),
            None => self.value(0_u64).and_then(|()| self.value(0_u64)),
        }
    }
}

macro_rules! arguments {
    ($([$($generics:tt)*] $parameter:ty = |$this:tt: $host:ty, $encoder:ident| $body:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument<$parameter> for $host {
            #[inline]
            fn encode<'a>(self, $encoder: &mut Encoder<'a>) -> Result<(), Error> where Self: 'a {
                let $this = self;
                $body
            }
        }
    )*};
}

arguments! {
    [T: Plain] Option<&'static [T]> = |items: Option<View<'_, T>>, encoder| encoder.optional(items);
    [T: Plain] Option<ReadOnly<[T]>> = |items: Option<View<'_, T>>, encoder| encoder.optional(items);

    [T: Plain, const R: usize] safe::Array<T, R> = |array: Array<'_, T, R>, encoder| {
        encoder.address(encoder.own(array.items)?, Usage::Read)?;
        encoder.value([array.shape, array.strides])
    };

    [T: Plain, L: Layout<Extent = usize>] Out<T, L> = |items: &mut Buffer<T>, encoder|
        encoder.output::<T, L>(items.as_view(), items.len());
    [T: Plain, L: Layout<Extent = usize>] Out<T, L> = |items: ViewMut<'_, T>, encoder|
        encoder.output::<T, L>(items.as_view(), items.as_view().len());
    [T: Plain, L: Layout<Extent = Extent2>] Out<T, L> = |matrix: ArrayMut<'_, T>, encoder| {
        let Array { items, shape: [rows, columns], strides: [stride, _] } = matrix.0;
        encoder.output::<T, L>(items, Extent2 { rows, columns, stride })
    };

    ['b, T: Plain, I: Into<ViewMut<'b, T>>, C: Into<ViewMut<'b, usize>>] Appender<T> = |(items, count): (I, C), encoder| {
        let (items, count) = (items.into().into_view(), count.into().into_view());
        if count.len() != 1 {
            return Err(encoder.refusal(&format!("has {} counts, but an `Appender` takes one", count.len())));
        }
        encoder.belongs_to(count.device())?;
        encoder.address(encoder.own(items)?, Usage::Write)?;
        encoder.accesses.push(count.access(Usage::Write));
        encoder.value([items.len() as u64, count.address()])
    };

    [P: HasFields, A: Arguments<P::Types>] P = |fields: FieldArguments<P, A>, encoder| {
        let empty = Box::new(Struct { bytes: Vec::new(), align: 1 });
        let outer = encoder.safe.open_struct.replace(empty);
        fields.0.encode(encoder)?;
        let mut own = std::mem::replace(&mut encoder.safe.open_struct, outer).expect("it was opened above");
        own.push(&[], own.align);
        match &mut encoder.safe.open_struct {
            Some(outer) => outer.push(&own.bytes, own.align),
            None => encoder.parameters.push_bytes(&own.bytes),
        }
        Ok(())
    };
}
