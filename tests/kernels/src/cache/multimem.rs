//! Every form of `multimem`. It takes several cards, so no check launches this.

use ptxkit::prelude::*;

/// # Safety
/// `address` is a multimem address, aligned to 8 bytes, that no other thread uses.
#[kernel(min_sm = 90)]
pub unsafe fn multimem_assembled_only(address: *mut u8) {
    use ptxkit::operator::{And, Or, Xor};
    use ptxkit::raw::{self};
    use ptxkit::space::Ptr;

    use crate::each;

    macro_rules! reductions {
        ($ty:ty: $($op:ty),*) => {
            each!(type Op in [$($op),*] {
                let at = Ptr::new(address.cast::<$ty>());
                // SAFETY: the caller's promise.
                unsafe {
                    raw::multimem_st(at, raw::multimem_ld_reduce::<Op, _>(at));
                    each!(type S in [Cta, scope::ClusterScope, Gpu, Sys] {
                        let value = raw::multimem_ld_reduce_strong::<Relaxed, S, Op, _>(at);
                        raw::multimem_red::<Relaxed, S, Op, _>(at, value);
                        let value = raw::multimem_ld_reduce_strong::<Acquire, S, Op, _>(at);
                        raw::multimem_red::<Release, S, Op, _>(at, value);
                    });
                }
            });
        };
    }

    reductions!(u32: Sum, Min, Max, And, Or, Xor);
    reductions!(i32: Sum, Min, Max);
    reductions!(u64: Sum, Min, Max, And, Or, Xor);
    reductions!(i64: Min, Max);
    each!(type T in [u32, i64] {
        each!(type S in [Cta, scope::ClusterScope, Gpu, Sys] {
            // SAFETY: the caller's promise.
            unsafe {
                raw::multimem_st_strong::<Relaxed, S, T>(Ptr::new(address.cast()), 1);
                raw::multimem_st_strong::<Release, S, T>(Ptr::new(address.cast()), 2);
            }
        });
    });
}
