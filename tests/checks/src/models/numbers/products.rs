//! Kernels with one instruction of the tensor cores each, and numbers that show how it rounds.

use std::fmt::Write;

use fastrand::Rng;

/// Each block reads this many words for each of A, B, C and the metadata, and writes as many.
pub const WORDS: usize = 1024;
const BYTES: usize = 4 * WORDS;

/// One kernel.
pub struct Product {
    pub opcode: String,
    pub threads: u32,
    /// Of A, B and C.
    types: [&'static str; 3],
    body: String,
}

/// The bits of a type, and of its exponent.
fn format_of(name: &str) -> (usize, usize) {
    match name {
        "f64" => (64, 11),
        "f32" | "tf32" => (32, 8),
        "f16" => (16, 5),
        "bf16" => (16, 8),
        "e4m3" => (8, 4),
        "e5m2" => (8, 5),
        integer => (integer[1..].parse().expect("it ends in its bits"), 0),
    }
}

/// An item, from the family of numbers that `manner` picks.
fn item(name: &str, manner: usize, rng: &mut Rng) -> u64 {
    let (bits, exponent_bits) = format_of(name);
    let any = rng.u64(..) >> (64 - bits);
    if exponent_bits == 0 {
        // These saturate.
        return if bits == 32 && manner % 2 == 1 { (1 << 31) - 2048 + any % 4096 } else { any };
    }
    let (top, shift) = ((1_i64 << exponent_bits) - 1, bits - 1 - exponent_bits);
    let (centre, spread) = match manner % 8 {
        0 => (top / 2, 1),
        1 => (top / 2, 4),
        2 => (top / 2, 14),
        3 => (if rng.bool() { 0 } else { top / 4 }, 3),
        4 => (top / 4 - 4, 5),
        5 => (top * 3 / 4, 2),
        6 if rng.u8(..8) > 0 => return any & 1 << (bits - 1),
        6 => (top / 2, top / 2),
        _ if rng.u8(..48) == 0 => {
            return (top as u64) << shift | any & (1 << (bits - 1) | rng.u64(..2) << 1);
        }
        _ => (top / 2, 2),
    };
    let exponent = (centre + rng.i64(-spread..=spread)).clamp(0, top - 1) as u64;
    any & !((top as u64) << shift) | exponent << shift
}

impl Product {
    /// All that the block with this number reads.
    pub fn input(&self, block: usize, rng: &mut Rng) -> Vec<u32> {
        let mut words = vec![0_u64; 3 * WORDS / 2];
        for (place, (words, name)) in words.chunks_mut(WORDS / 2).zip(self.types).enumerate() {
            // The old sums go through the families at a pace of their own.
            let manner = if place == 2 { block + block / 8 } else { block };
            for (word, shift) in (0..WORDS / 2)
                .flat_map(|at| (0..64).step_by(format_of(name).0).map(move |shift| (at, shift)))
            {
                words[word] |= item(name, manner, rng) << shift;
            }
        }
        let pairs: &[u32] = if self.types[0] == "tf32" { &[4, 14] } else { &[4, 8, 9, 12, 13, 14] };
        let metadata = (0..WORDS)
            .map(|_| (0..8).fold(0, |word, _| word << 4 | pairs[rng.usize(..pairs.len())]));
        bytemuck::cast_slice(&words).iter().copied().chain(metadata).collect()
    }

    pub fn ptx(&self, name: &str) -> String {
        format!(
            ".visible .entry {name}(.param .u64 input, .param .u64 output) {{
                .shared .align 128 .b8 tiles[{}];
                .reg .b32 t, x, y, metadata; .reg .b64 from, to, own_from, own_to, left, right;
                ld.param.u64 from, [input]; ld.param.u64 to, [output];
                mov.u32 t, %tid.x; mov.u32 x, %ctaid.x;
                mad.wide.u32 from, x, {}, from; mad.wide.u32 to, x, {BYTES}, to;
                mad.wide.u32 own_from, t, 8, from; mad.wide.u32 own_to, t, 8, to;
                ld.global.b32 metadata, [own_from + {}];
                {}
                ret;
            }}\n",
            2 * BYTES,
            4 * BYTES,
            3 * BYTES,
            self.body
        )
    }
}

/// The registers of one operand.
struct Registers {
    name: char,
    class: &'static str,
    count: usize,
}

impl Registers {
    /// For a warp's matrix of so many items.
    fn new(name: char, item: &str, items: usize) -> Self {
        let (class, bits) = if item == "f64" {
            ("f64", 64)
        } else {
            (if item == "f32" { "f32" } else { "b32" }, 32)
        };
        Self { name, class, count: items * format_of(item).0 / 32 / bits }
    }

    fn declared(&self) -> String {
        format!(".reg .{} {}<{}>;\n", self.class, self.name, self.count)
    }

    fn list(&self) -> String {
        format!(
            "{{{}}}",
            Vec::from_iter((0..self.count).map(|at| format!("{}{at}", self.name))).join(", ")
        )
    }

    fn each(&self, threads: usize, line: impl Fn(String, usize) -> String) -> String {
        (0..self.count).map(|at| line(format!("{}{at}", self.name), at * threads * 8)).collect()
    }

    fn load(&self, place: usize, threads: usize) -> String {
        let load = |name, offset| {
            format!("ld.global.{} {name}, [own_from + {}];\n", self.class, place * BYTES + offset)
        };
        self.declared() + &self.each(threads, load)
    }

    fn store(&self, threads: usize) -> String {
        self.each(threads, |name, offset| {
            format!("st.global.{} [own_to + {offset}], {name};\n", self.class)
        })
    }
}

fn mma(
    [m, k]: [usize; 2],
    types @ [a, b, c]: [&'static str; 3],
    extra: &str,
    selector: Option<u32>,
) -> Product {
    let sparse = if selector.is_some() { ".sp::ordered_metadata" } else { "" };
    let opcode = format!("mma{sparse}.sync.aligned.m{m}n8k{k}.row.col.{c}.{a}.{b}.{c}{extra}");
    let stored = k >> u32::from(selector.is_some());
    let all = [
        Registers::new('a', a, m * stored),
        Registers::new('b', b, 8 * k),
        Registers::new('c', c, m * 8),
    ];
    let mut body: String =
        all.iter().zip(0..).map(|(registers, place)| registers.load(place, 32)).collect();
    let [left, right, sums] = all.each_ref().map(Registers::list);
    let rest = selector.map_or(String::new(), |selector| format!(", metadata, {selector}"));
    let _ = write!(body, "{opcode} {sums}, {left}, {right}, {sums}{rest};\n{}", all[2].store(32));
    Product { opcode: opcode + &rest, threads: 32, types, body }
}

fn wmma(
    [m, n, k]: [usize; 3],
    [a, c]: [&'static str; 2],
    [first, second]: [&str; 2],
    extra: &str,
) -> Product {
    let shape = format!("m{m}n{n}k{k}");
    let types = if a == "f16" { format!("{c}.{c}") } else { format!("{c}.{a}.{a}.{c}") };
    let opcode = format!("wmma.mma{extra}.sync.aligned.{first}.{second}.{shape}.{types}");
    // A fragment of `f16` always has 8 registers.
    let factor = |name, items| Registers::new(name, a, if a == "f16" { 512 } else { items });
    let all = [factor('a', m * k), factor('b', n * k), Registers::new('c', c, m * n)];
    let mut body = String::new();
    for (place, (registers, (order, item))) in
        all.iter().zip([(first, a), (second, a), (first, c)]).enumerate()
    {
        let (name, list) = (registers.name, registers.list());
        body += &registers.declared();
        let _ = writeln!(
            body,
            "wmma.load.{name}.sync.aligned.{order}.{shape}.global.{item} {list}, [from + {}];",
            place * BYTES
        );
    }
    let [left, right, sums] = all.each_ref().map(Registers::list);
    let _ = write!(
        body,
        "{opcode} {sums}, {left}, {right}, {sums};\nwmma.store.d.sync.aligned.{second}.{shape}.global.{c} [to], {sums};"
    );
    Product { opcode, threads: 32, types: [a, a, c], body }
}

fn wgmma(types @ [a, b, c]: [&'static str; 3], is_sparse: bool, is_shared: bool) -> Product {
    let stored = 256 / format_of(a).0;
    let (sparse, k, metadata) =
        if is_sparse { (".sp", 2 * stored, ", metadata, 0") } else { ("", stored, "") };
    let opcode = format!("wgmma.mma_async{sparse}.sync.aligned.m64n8k{k}.{c}.{a}.{b}");
    let (factor, sums) = (Registers::new('a', a, 16 * stored), Registers::new('c', c, 16 * 8));
    let mut body =
        factor.load(0, 128) + &sums.load(2, 128) + "mov.u32 y, tiles; mad.lo.u32 x, t, 8, y;\n";
    for offset in (0..2 * BYTES).step_by(128 * 8) {
        let _ = writeln!(
            body,
            "ld.global.b64 left, [own_from + {offset}]; st.shared.b64 [x + {offset}], left;"
        );
    }
    let strides = (128_u64 >> 4) << 16 | (256 >> 4) << 32;
    let scales = if c == "s32" { "" } else { ", 1, -1" };
    let transposes = if stored != 16 {
        ""
    } else if is_shared {
        ", 0, 0"
    } else {
        ", 0"
    };
    let left = if is_shared { "left".to_owned() } else { factor.list() };
    let _ = write!(
        body,
        "shr.u32 y, y, 4; and.b32 y, y, 0x3fff; cvt.u64.u32 left, y;
        or.b64 left, left, {strides}; add.u64 right, left, {};
        fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;
        {opcode} {}, {left}, right{metadata}, 1{scales}{transposes};
        wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n{}",
        BYTES >> 4,
        sums.list(),
        sums.store(128)
    );
    Product { opcode: format!("{opcode} with A in {left}"), threads: 128, types, body }
}

const FLOATS: [[&str; 3]; 7] = [
    ["f16", "f16", "f32"],
    ["f16", "f16", "f16"],
    ["bf16", "bf16", "f32"],
    ["tf32", "tf32", "f32"],
    ["e4m3", "e4m3", "f32"],
    ["e5m2", "e4m3", "f32"],
    ["e4m3", "e5m2", "f16"],
];

/// Every kind of product that sm_90a has.
pub fn all() -> Vec<Product> {
    let mut all = Vec::new();
    for types @ [a, _, c] in FLOATS.into_iter().chain([["s8", "u8", "s32"], ["u4", "s4", "s32"]]) {
        let (bits, extra) = (format_of(a).0, if a == "s8" { ".satfinite" } else { "" });
        for k in [128 / bits, 256 / bits] {
            all.push(mma([16, k], types, extra, None));
            let is_eight_bit_float = bits == 8 && c != "s32";
            if !is_eight_bit_float || k == 32 && c == "f32" {
                let last_selector = (512 / (k * bits) / if bits < 16 { 2 } else { 1 } - 1) as u32;
                all.push(mma([16, 2 * k], types, extra, Some(0)));
                all.extend(
                    (last_selector > 0)
                        .then(|| mma([16, 2 * k], types, extra, Some(last_selector))),
                );
            }
        }
        if bits > 4 {
            all.extend([
                wgmma(types, false, false),
                wgmma(types, false, true),
                wgmma(types, true, false),
                wgmma(types, true, true),
            ]);
        }
    }
    for (shape, rounding) in
        [([8, 4], ""), ([8, 4], ".rm"), ([16, 4], ""), ([16, 8], ".rz"), ([16, 16], "")]
    {
        all.push(mma(shape, ["f64"; 3], rounding, None));
    }
    all.push(mma([8, 16], ["u8", "s8", "s32"], "", None));
    all.extend(
        [".and.popc", ".xor.popc"].map(|extra| mma([16, 256], ["b1", "b1", "s32"], extra, None)),
    );
    let orders = [["row", "col"], ["col", "row"], ["row", "row"]];
    for (shape, orders) in [[16, 16, 16], [8, 32, 16], [32, 8, 16]].into_iter().zip(orders) {
        let types = [["f16", "f32"], ["f16", "f16"], ["bf16", "f32"], ["s8", "s32"]];
        all.extend(types.map(|types| wmma(shape, types, orders, "")));
    }
    all.push(wmma([16, 16, 8], ["tf32", "f32"], orders[0], ""));
    all.push(wmma([8, 8, 4], ["f64", "f64"], orders[1], ""));
    all.push(wmma([8, 8, 32], ["u4", "s32"], orders[0], ""));
    all.push(wmma([8, 8, 128], ["b1", "s32"], orders[0], ".xor.popc"));
    all
}
