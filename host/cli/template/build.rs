fn main() {
    ptxkit_build::Builder::new("project-name-kernels").embed();
}
