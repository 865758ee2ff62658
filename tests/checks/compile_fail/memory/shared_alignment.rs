use ptxkit::prelude::*;

#[repr(align(2048))]
pub struct Page([u8; 2048]);

#[kernel]
pub fn wrong(block: Block<32>) {
    shared!(Page); //~ aligned to at most 1024
    block.dynamic_shared::<Page>(); //~ aligned to at most 1024
}
