//! The values and types of a module.
//!
//! The C API does not check what kind of value it is given, so a method that needs one kind checks for
//! itself or is `unsafe`. The passes use no value after they have replaced it or linked its module.

use std::ffi::{CStr, c_char, c_uint};
use std::iter::successors;
use std::ptr::NonNull;
use std::slice;

use super::api::{Raw, llvm};

/// `LLVMOpcode`.
pub mod opcode {
    pub const RETURN: u32 = 1;
    pub const ADD: u32 = 8;
    pub const MULTIPLY: u32 = 12;
    pub const DIVIDE_UNSIGNED: u32 = 14;
    pub const SHIFT_LEFT: u32 = 20;
    pub const SHIFT_RIGHT: u32 = 21;
    pub const AND: u32 = 23;
    pub const OR: u32 = 24;
    pub const XOR: u32 = 25;
    pub const ALLOCA: u32 = 26;
    pub const ELEMENT_POINTER: u32 = 29;
    pub const TRUNCATE: u32 = 30;
    pub const ZERO_EXTEND: u32 = 31;
    pub const COMPARE: u32 = 42;
    pub const PHI: u32 = 44;
    pub const SELECT: u32 = 46;
    pub const SPACE_CAST: u32 = 60;
    pub const FREEZE: u32 = 68;
    pub const FREM: u32 = 19;
    pub const LOAD: u32 = 27;
    pub const STORE: u32 = 28;
    pub const FP_TO_UI: u32 = 33;
    pub const FP_TO_SI: u32 = 34;
    pub const UI_TO_FP: u32 = 35;
    pub const SI_TO_FP: u32 = 36;
    pub const CALL: u32 = 45;
    pub const FENCE: u32 = 55;
    pub const COMPARE_EXCHANGE: u32 = 56;
    pub const UPDATE: u32 = 57;
}

/// `LLVMLinkage`.
#[derive(Clone, Copy)]
pub enum Linkage {
    External = 0,
    /// Linked only if it is used, and dropped when it no longer is.
    OnDemand = 3,
    Internal = 8,
}

const PTX_KERNEL: c_uint = 71;
/// `LLVMAttributeFunctionIndex`.
pub const WHOLE_FUNCTION: c_uint = c_uint::MAX;

/// # Safety
/// Unless `len` is 0, `start` must point to `len` readable bytes.
pub unsafe fn text(start: *const c_char, len: usize) -> String {
    // SAFETY: the caller's promise.
    let bytes = if len == 0 { &[] } else { unsafe { slice::from_raw_parts(start.cast(), len) } };
    String::from_utf8_lossy(bytes).into_owned()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(super) Raw);

/// What a [`Type`] is, as far as the passes care.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    F32,
    F64,
    Integer(u32),
    Pointer,
    Vector(Type, u32),
    Other,
}

impl Type {
    pub fn kind(self) -> Kind {
        // SAFETY: each question is put to the kind of type that has an answer.
        unsafe {
            match llvm!(LLVMGetTypeKind(self.0)) {
                2 => Kind::F32,
                3 => Kind::F64,
                8 => Kind::Integer(llvm!(LLVMGetIntTypeWidth(self.0))),
                12 => Kind::Pointer,
                13 => Kind::Vector(
                    Self(llvm!(LLVMGetElementType(self.0))),
                    llvm!(LLVMGetVectorSize(self.0)),
                ),
                _ => Kind::Other,
            }
        }
    }

    /// A vector's items, and else the type itself.
    pub fn item(self) -> Self {
        if let Kind::Vector(item, _) = self.kind() { item } else { self }
    }
}

/// A constant, an instruction, a function or a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(NonNull<std::ffi::c_void>);

impl Value {
    pub(super) fn new(raw: Raw) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    pub(super) fn of(raw: Raw) -> Self {
        Self::new(raw).expect("LLVM gives a value")
    }

    pub(super) fn raw(self) -> Raw {
        self.0.as_ptr()
    }

    pub fn ty(self) -> Type {
        // SAFETY: every value has a type.
        Type(unsafe { llvm!(LLVMTypeOf(self.raw())) })
    }

    pub fn as_symbol(self) -> Option<Symbol> {
        // SAFETY: these take any value.
        let is_symbol = unsafe {
            !llvm!(LLVMIsAFunction(self.raw())).is_null()
                || !llvm!(LLVMIsAGlobalVariable(self.raw())).is_null()
        };
        is_symbol.then_some(Symbol(self))
    }

    /// Its text, if it is the callee of an `asm!`.
    pub fn assembly(self) -> Option<String> {
        let mut len = 0;
        // SAFETY: the second call is made only for inline assembly.
        unsafe {
            Self::new(llvm!(LLVMIsAInlineAsm(self.raw())))?;
            Some(text(llvm!(LLVMGetInlineAsmAsmString(self.raw(), &mut len)), len))
        }
    }

    /// # Safety
    /// The value must be an instruction or a constant. LLVM does not check that it has operands.
    pub unsafe fn operands(self) -> Vec<Self> {
        // SAFETY: the caller's promise, and the indices are in range.
        unsafe {
            let count = llvm!(LLVMGetNumOperands(self.raw())) as c_uint;
            (0..count)
                .filter_map(|index| Self::new(llvm!(LLVMGetOperand(self.raw(), index))))
                .collect()
        }
    }
}

/// A function or a global variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(pub(super) Value);

impl Symbol {
    pub(super) fn raw(self) -> Raw {
        self.0.raw()
    }

    pub fn name(self) -> String {
        let mut len = 0;
        // SAFETY: every value has a name, if only an empty one.
        unsafe { text(llvm!(LLVMGetValueName2(self.raw(), &mut len)), len) }
    }

    pub fn rename(self, name: &str) {
        // SAFETY: LLVM copies the bytes.
        unsafe { llvm!(LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len())) }
    }

    pub fn is_defined(self) -> bool {
        // SAFETY: it is a global value.
        unsafe { llvm!(LLVMIsDeclaration(self.raw())) == 0 }
    }

    /// Whether it is defined here for other modules to use.
    pub fn is_exported(self) -> bool {
        const LOCAL: [c_uint; 2] = [Linkage::Internal as c_uint, 9];
        // SAFETY: it is a global value.
        self.is_defined() && !LOCAL.contains(&unsafe { llvm!(LLVMGetLinkage(self.raw())) })
    }

    /// Whether no other module may define it too.
    pub fn is_strong(self) -> bool {
        // SAFETY: it is a global value.
        self.is_defined()
            && unsafe { llvm!(LLVMGetLinkage(self.raw())) } == Linkage::External as c_uint
    }

    pub fn set_linkage(self, linkage: Linkage) {
        // SAFETY: it is a global value.
        unsafe { llvm!(LLVMSetLinkage(self.raw(), linkage as c_uint)) }
    }

    fn as_function(self) -> Option<Raw> {
        // SAFETY: it takes any value.
        Value::new(unsafe { llvm!(LLVMIsAFunction(self.raw())) }).map(Value::raw)
    }

    pub fn is_function(self) -> bool {
        self.as_function().is_some()
    }

    pub fn is_kernel(self) -> bool {
        // SAFETY: it is a function.
        self.as_function()
            .is_some_and(|it| unsafe { llvm!(LLVMGetFunctionCallConv(it)) } == PTX_KERNEL)
    }

    /// A variable's first value.
    pub fn initializer(self) -> Option<Value> {
        if self.is_function() {
            return None;
        }
        // SAFETY: a symbol that is no function is a variable.
        Value::new(unsafe { llvm!(LLVMGetInitializer(self.raw())) })
    }

    /// The value of a function's attribute, such as `target-cpu`.
    pub fn attribute(self, name: &CStr) -> Option<String> {
        let function = self.as_function()?;
        let mut len = 0;
        // SAFETY: it is a function, and the attribute is a string if it is there.
        unsafe {
            let key_len = name.count_bytes() as c_uint;
            let found = llvm!(LLVMGetStringAttributeAtIndex(
                function,
                WHOLE_FUNCTION,
                name.as_ptr(),
                key_len
            ));
            let start = llvm!(LLVMGetStringAttributeValue(NonNull::new(found)?.as_ptr(), &mut len));
            Some(text(start, len as usize))
        }
    }

    pub fn add_attribute(self, attribute: Attribute) {
        if let Some(function) = self.as_function() {
            // SAFETY: it is a function.
            unsafe { llvm!(LLVMAddAttributeAtIndex(function, WHOLE_FUNCTION, attribute.0)) }
        }
    }

    /// A function's instructions.
    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        // SAFETY: it is a function, and each step starts from a block or an instruction of it.
        unsafe {
            let first =
                self.as_function().and_then(|it| NonNull::new(llvm!(LLVMGetFirstBasicBlock(it))));
            let blocks =
                successors(first, |it| NonNull::new(llvm!(LLVMGetNextBasicBlock(it.as_ptr()))));
            blocks.flat_map(|block| {
                let first = Value::new(llvm!(LLVMGetFirstInstruction(block.as_ptr())));
                successors(first, |it| Value::new(llvm!(LLVMGetNextInstruction(it.raw()))))
                    .map(Instruction)
            })
        }
    }
}

/// An attribute of a function or of a call.
#[derive(Clone, Copy)]
pub struct Attribute(pub(super) Raw);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction(pub(super) Value);

impl Instruction {
    pub(super) fn raw(self) -> Raw {
        self.0.raw()
    }

    pub fn opcode(self) -> u32 {
        // SAFETY: it is an instruction.
        unsafe { llvm!(LLVMGetInstructionOpcode(self.raw())) }
    }

    pub fn ty(self) -> Type {
        self.0.ty()
    }

    /// For a call, its arguments alone.
    pub fn operands(self) -> Vec<Value> {
        // SAFETY: it is an instruction, and only a call is asked for its arguments.
        unsafe {
            let mut operands = self.0.operands();
            if self.opcode() == opcode::CALL {
                operands.truncate(llvm!(LLVMGetNumArgOperands(self.raw())) as usize);
            }
            operands
        }
    }

    /// What it calls, if it is a call.
    pub fn callee(self) -> Option<Value> {
        // SAFETY: it is a call.
        (self.opcode() == opcode::CALL)
            .then(|| Value::of(unsafe { llvm!(LLVMGetCalledValue(self.raw())) }))
    }

    pub fn add_attribute(self, attribute: Attribute) {
        if self.opcode() == opcode::CALL {
            // SAFETY: it is a call.
            unsafe { llvm!(LLVMAddCallSiteAttribute(self.raw(), WHOLE_FUNCTION, attribute.0)) }
        }
    }
}
