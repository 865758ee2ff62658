//! Prints the PTX for the oldest architecture, for another host to load.

fn main() {
    print!("{}", quickstart::KERNELS.ptx()[0]);
}
