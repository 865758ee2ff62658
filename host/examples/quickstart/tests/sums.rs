use ptxkit_host::{Device, Error};

#[test]
fn the_sums_match_the_hosts() -> Result<(), Error> {
    let device = Device::new()?;
    for len in [0, 1, 255, 256, 257, 5000] {
        let values: Vec<u32> = (1..=len).map(|n: u32| n.wrapping_mul(0x9e37_79b9)).collect();
        let sum = |run: &[u32]| run.iter().copied().fold(0, u32::wrapping_add);
        let expected: Vec<u32> = values.chunks(256).map(sum).collect();
        assert_eq!(quickstart::block_sums(&device, &values)?, expected, "{len} values");
    }
    Ok(())
}
