//! Each form of `atom` and `red`, against the ISA's definitions. Values are their bits.

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use half::{bf16, f16};
use ptxkit_check_kernels::atomics::forms::{self as kernels, FORMS};
use ptxkit_host::Launch;

use crate::check::checks;
use crate::compare::same_items;
use crate::{Rig, Verdict};

checks![every_update, wide_loads_and_stores, joined_orderings];

/// What a kernel's name says.
struct Form {
    operation: String,
    /// `u`, `i`, `f` or `bf`.
    kind: String,
    bits: usize,
    items: usize,
    is_global: bool,
}

impl Form {
    fn of(kernel: &str) -> Option<Self> {
        let name = kernel.to_lowercase();
        let [.., operation, ty, space] = name.split('_').collect::<Vec<&str>>()[..] else {
            return None;
        };
        let (ty, pairs) = ty.strip_suffix("x2").map_or((ty, 1), |ty| (ty, 2));
        let (ty, length) = ty.strip_prefix('v').map_or((ty, "1"), |rest| (&rest[1..], &rest[..1]));
        let (kind, bits) = ty.split_at(ty.find(char::is_numeric)?);
        let bits = bits.parse().ok()?;
        let items = pairs * length.parse::<usize>().ok()?;
        Some(Self {
            operation: operation.into(),
            kind: kind.into(),
            bits,
            items,
            is_global: space == "inglobal",
        })
    }

    fn is_float(&self) -> bool {
        self.kind.ends_with('f')
    }

    fn to_real(&self, bits: u128) -> f64 {
        match (self.kind.as_str(), self.bits) {
            ("bf", _) => bf16::from_bits(bits as u16).into(),
            (_, 16) => f16::from_bits(bits as u16).into(),
            (_, 32) => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    fn round(&self, real: f64) -> u128 {
        match (self.kind.as_str(), self.bits) {
            ("bf", _) => bf16::from_f64(real).to_bits().into(),
            (_, 16) => f16::from_f64(real).to_bits().into(),
            (_, 32) => (real as f32).to_bits().into(),
            _ => real.to_bits().into(),
        }
    }

    /// What the update leaves in one item.
    fn apply(&self, [old, value, other]: [u128; 3]) -> Result<u128> {
        let mask = u128::MAX >> (128 - self.bits);
        let sign = u128::from(self.kind == "i") << (self.bits - 1);
        let flushes = self.is_global && self.bits == 32;
        let real =
            |bits: u128| if flushes && bits >> 23 & 0xff == 0 { 0.0 } else { self.to_real(bits) };
        let is_less =
            if self.is_float() { real(value) < real(old) } else { value ^ sign < old ^ sign };
        let pick = |takes_value: bool| if takes_value { value } else { old };
        Ok(match self.operation.as_str() {
            "sum" if self.is_float() => self.round(real(old) + real(value)),
            "sum" => (old + value) & mask,
            "min" => pick(is_less),
            "max" => pick(!is_less),
            "and" => old & value,
            "or" => old | value,
            "xor" => old ^ value,
            "inc" if old >= value => 0,
            "inc" => old + 1,
            "dec" if old == 0 || old > value => value,
            "dec" => old - 1,
            "exch" => value,
            "cas" => pick(old == other),
            other => bail!("there is no model of `{other}`"),
        })
    }

    /// The start, the operand and what `cas` expects, for one item.
    fn inputs(&self, case: usize, rng: &mut Rng) -> [u128; 3] {
        let mut random = || match self.is_float() {
            true => self.round((rng.f64() - 0.5) * 200.0),
            false => rng.u128(..) >> (128 - self.bits),
        };
        let (a, b) = (random(), random());
        match case {
            // Subnormal, for a float.
            0 => [3, 5, 3],
            1 => [0, b, 1 << (self.bits - 1)],
            2 => [a, a, a ^ 1],
            _ if case.is_multiple_of(2) => [a, b, a],
            _ => [a, b, b],
        }
    }
}

const CASES: usize = 12;

fn run(rig: &Rig, kernel: &str) -> Result<()> {
    let form = Form::of(kernel).context("its name gives no form")?;
    let mut rng = rig.rng();
    let items = form.items;
    let size = form.bits / 8;
    let cases: Vec<Vec<[u128; 3]>> =
        (0..CASES).map(|case| (0..items).map(|_| form.inputs(case, &mut rng)).collect()).collect();
    let bytes = |values: &[u128]| {
        values
            .iter()
            .flat_map(|value| value.to_le_bytes().into_iter().take(size))
            .collect::<Vec<u8>>()
    };
    let column = |case: &[[u128; 3]], which: usize| {
        bytes(&case.iter().map(|item| item[which]).collect::<Vec<u128>>())
    };
    let inputs: Vec<u8> =
        cases.iter().flat_map(|case| [0, 1, 2].map(|which| column(case, which)).concat()).collect();

    let inputs = rig.upload(&inputs)?;
    let out = rig.zeroed::<u8>(CASES * 2 * FORMS * items * size)?;
    let arguments =
        [inputs.address(), CASES as u64, out.address(), CASES as u64].map(u64::to_le_bytes);
    // SAFETY: these are the kernel's two slices, with items of its type.
    unsafe {
        rig.module(kernel)?.launch_raw(
            kernel,
            Launch::blocks(CASES as u32),
            &arguments.each_ref().map(|bytes| &bytes[..]),
        )
    }?;

    let built = if rig.has("90") { FORMS } else { FORMS * 3 / 4 };
    let has_red = !matches!(form.operation.as_str(), "exch" | "cas");
    let mut model = Vec::new();
    for case in &cases {
        let old = column(case, 0);
        let nothing = vec![0; items * size];
        let new = bytes(&case.iter().map(|&item| form.apply(item)).collect::<Result<Vec<u128>>>()?);
        let is_atom = |index: usize| index < built && index % 6 < 4;
        model.extend((0..FORMS).map(|index| if is_atom(index) { &old } else { &nothing }.clone()));
        model.extend((0..FORMS).map(|index| {
            if is_atom(index) || index < built && has_red { &new } else { &old }.clone()
        }));
    }
    let results: Vec<Vec<u8>> = out.to_vec()?.chunks(items * size).map(Vec::from).collect();
    let describe = |at: usize| {
        format!(
            "what form {} {} for {:x?}",
            at % FORMS,
            ["returned", "left"][at / FORMS % 2],
            cases[at / FORMS / 2]
        )
    };
    same_items(&results, model, describe)
}

fn every_update(rig: &Rig) -> Result<Verdict> {
    let signatures = rig.module(kernels::wide_accesses().name())?.kernels();
    let names: Vec<&str> = signatures
        .iter()
        .map(|kernel| kernel.name.as_str())
        .filter(|name| name.starts_with("forms"))
        .collect();
    // From sm_90 there are three spaces, four more scalar forms, and the vectors.
    let expected = if rig.has("90") { 3 * (28 + 4) + 32 } else { 2 * 28 };
    ensure!(
        names.len() == expected,
        "there are {} kernels, and PTX has {expected} such updates",
        names.len()
    );
    names.iter().try_for_each(|&name| run(rig, name).with_context(|| format!("in {name}")))?;
    Ok(Verdict::Passed(format!(
        "{expected} pairings of operation, type and space, in each ordering and scope"
    )))
}

fn wide_loads_and_stores(rig: &Rig) -> Result<()> {
    let mut cell = rig.output(1)?;
    let mut out = rig.output(1)?;
    rig.launch(kernels::wide_accesses, Launch::blocks(1), (&mut cell, &mut out))?;
    let updates: u128 = if rig.has("90") { 8 } else { 6 };
    same_items(&out.to_vec()?, [[(100 + updates) << 64 | updates; 4]], |_| "the four spaces".into())
}

fn joined_orderings(rig: &Rig) -> Result<()> {
    let mut word = rig.upload(&[12])?;
    let mut out = rig.output(1)?;
    rig.launch(kernels::joined_orderings, Launch::blocks(1), (&mut word, &mut out))?;
    same_items(&out.to_vec()?, [[10, 15, 7, 1008, 8]], |_| "the old values".into())?;
    same_items(&word.to_vec()?, [9], |_| "the word".into())
}
