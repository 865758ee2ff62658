//! What cannot work is an error, with the user's line and the cure.

use ptxkit_build::Arch;

use crate::{Project, assert_has, kernel_source};

const LINE_OF_VALUE: &str = "kernels/src/lib.rs:8:";
const WITHOUT_LLVM: [(&str, &str); 1] = [("PTXKIT_LLVM", "none")];

impl Project {
    fn write_kernel(&self, value: &str, items: &str) {
        let source = kernel_source(value)
            .replace("#![no_std]", "#![no_std] #![feature(asm_experimental_arch)]");
        self.write(
            "kernels/src/lib.rs",
            &format!("{source}\nuse core::sync::atomic::{{Ordering::*, *}};\n{items}"),
        );
    }

    #[track_caller]
    fn refuses(&self, value: &str, items: &str, parts: &[&str]) {
        self.write_kernel(value, items);
        let error = self.builder().build(Arch::SM_80).unwrap_err().to_string();
        parts.iter().for_each(|part| assert_has(&error, part));
    }
}

#[test]
fn what_would_not_load() {
    let project = Project::new();
    let externals = "unsafe extern \"C\" { fn missing() -> u32; static ABSENT: u32; }";
    project.refuses(
        "missing()",
        externals,
        &["`missing` is not defined", LINE_OF_VALUE, "Define it"],
    );
    project.refuses("ABSENT", externals, &["`ABSENT` is not defined", LINE_OF_VALUE]);
    let table =
        format!("{externals} static TABLE: [unsafe extern \"C\" fn() -> u32; 2] = [missing; 2];");
    project.refuses(
        "core::hint::black_box(&TABLE)[1]()",
        &table,
        &["`missing` is not defined", "lib.rs:"],
    );

    let wide = "#[unsafe(no_mangle)] extern \"ptx-kernel\" fn wide(all: [u8; 32761], out: &mut u8) { *out = all[9] }";
    project.refuses("1", wide, &["`wide` take 32776 bytes", "lib.rs:10:", "in a buffer"]);
    project.refuses(
        "core::hint::black_box([1; 140_000])[5]",
        "",
        &["bytes on its stack", LINE_OF_VALUE],
    );

    let nested = "#[inline(never)] fn inner() -> u32 { core::hint::black_box(&[core::hint::black_box(1); 70_000])[5] }";
    project.refuses(
        "core::hint::black_box(&[*out; 70_000])[inner() as usize]",
        nested,
        &["bytes on its stack"],
    );
    let dotted = "#[unsafe(export_name = \"my.table\")] static mut TABLE: u32 = 1;";
    project.refuses("TABLE", dotted, &["the name `my.table`", LINE_OF_VALUE]);
    let keyword = "#[unsafe(no_mangle)] extern \"ptx-kernel\" fn function_name() {}";
    project.refuses("1", keyword, &["the name `function_name`"]);

    for (text, cause) in [
        ("// ptxkit-version: 12.0", "asks for PTX 12.0"),
        ("__ptxkit_build_unknown;", "`__ptxkit_build_unknown;` is left"),
        ("// ptxkit-directive: .maxntid 32", "`// ptxkit-directive: .maxntid 32` is left"),
    ] {
        let function = format!(
            "#[inline(never)] fn marked() -> u32 {{ unsafe {{ core::arch::asm!({text:?}) }}; 1 }}"
        );
        project.refuses("marked()", &function, &[cause]);
    }
}

#[test]
fn a_kernel_of_one_name_in_two_crates_is_named() {
    let project = Project::new();
    let other = "#![no_std] #[unsafe(no_mangle)] extern \"ptx-kernel\" fn store(out: &mut u32) { *out = 1 }";
    project.add_package("other", "", other);
    project.add_package(
        "kernels",
        "[features]\nfour = []\n[dependencies]\nother.path = \"../other\"",
        "",
    );
    project.refuses(
        "2",
        "extern crate other;",
        &["`other`", "`kernels`", "a kernel `store`", "rename one"],
    );
    assert_has(&project.embed_error(&WITHOUT_LLVM), "`store`: rename one");
}

#[test]
fn without_llvm_what_rustc_gets_wrong() {
    let project = Project::new();
    for (value, cause) in [
        ("(*out as f32 % 0.1).to_bits()", "`%` on floats"),
        ("((u128::from(*out) << *out) as f32).to_bits()", "128-bit integer"),
        ("(f32::from_bits(*out) as u128 >> 70) as u32", "128-bit integer"),
        ("{ compiler_fence(SeqCst); 1 }", "`compiler_fence`"),
        ("AtomicU32::from_ptr(out).fetch_add(1, Release)", "not `Relaxed`"),
        ("AtomicBool::from_ptr(out.cast()).swap(true, Relaxed).into()", "1 or 2 bytes"),
        (
            "core::slice::from_raw_parts(out, 99).split_at(*out as usize).0.starts_with(&*out.cast::<[u32; 70]>().add(1)).into()",
            "`memcmp` is not defined",
        ),
    ] {
        project.write_kernel(value, "");
        let error = project.embed_error(&WITHOUT_LLVM);
        [cause, LINE_OF_VALUE, "help: "].iter().for_each(|part| assert_has(&error, part));
        project.embed("", &[]);
    }
    project.write_kernel("AtomicU32::from_ptr(out).fetch_add(1, Relaxed)", "");
    project.embed("", &WITHOUT_LLVM);
}

const BARRIER: &str = r#"
    #[inline(always)] fn lane() -> u32 { let id; unsafe { core::arch::asm!("mov.u32 {}, %laneid;", out(reg32) id, options(pure, nomem)) }; id }
    #[inline(always)] fn barrier() { unsafe { core::arch::asm!("bar.sync 0;") } }
    #[inline(never)] fn helper() { barrier() }"#;

#[test]
fn a_copied_barrier_is_refused_and_two_written_ones_are_not() {
    let project = Project::new();
    for call in ["barrier()", "helper()"] {
        let value = format!(
            "{{ let is_low = lane() < 9; let mut x = 0; if is_low {{ x = out.add(1).read_volatile() }} \
             {call}; if is_low {{ out.add(2).write_volatile(x) }} 1 }}"
        );
        project.write_kernel(&value, BARRIER);
        assert_has(&project.embed_error(&WITHOUT_LLVM), "copied into both arms");
        let ptx = project.embed("", &[]).0;
        assert_eq!(
            (ptx.matches("bar.sync").count(), ptx.matches("\tcall").count()),
            (1, (call == "helper()").into())
        );
    }
    let twice = "if lane() < 9 { barrier(); out.add(1).read_volatile() } else { out.add(2).write_volatile(1); barrier(); 2 }";
    project.write_kernel(twice, BARRIER);
    assert_eq!(project.embed("", &[]).0.matches("bar.sync").count(), 2);
}
