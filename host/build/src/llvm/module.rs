//! A context, its modules, and the machine that optimises and prints them.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::iter::successors;
use std::ptr;

use super::api::{Raw, llvm};
use super::value::{Attribute, Instruction, Symbol, Type, Value, text};
use crate::sysroot::TARGET;

/// What LLVM said when it failed.
pub type Outcome<T = ()> = Result<T, String>;

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("it has no NUL")
}

/// # Safety
/// `message` must be a string that LLVM allocated for the caller. This frees it, so the caller must
/// not use it again.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm!(LLVMDisposeMessage(message));
        text
    }
}

/// Owns all modules that are read into it.
pub struct Context {
    raw: Raw,
    /// Boxed, since LLVM keeps its address.
    errors: Box<RefCell<String>>,
}

extern "C" fn note_error(diagnostic: Raw, errors: Raw) {
    const ERROR: u32 = 0;
    // SAFETY: LLVM passes a diagnostic, and the address that the context gave it.
    unsafe {
        if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == ERROR {
            let said = take_message(llvm!(LLVMGetDiagInfoDescription(diagnostic)));
            *(*errors.cast::<RefCell<String>>()).borrow_mut() += &format!("{}\n", said.trim_end());
        }
    }
}

impl Context {
    pub fn new() -> Self {
        let errors = Box::<RefCell<String>>::default();
        // SAFETY: the errors live as long as the context.
        unsafe {
            let raw = llvm!(LLVMContextCreate());
            llvm!(LLVMContextSetDiscardValueNames(raw, 1));
            llvm!(LLVMContextSetDiagnosticHandler(
                raw,
                note_error,
                ptr::from_ref(&*errors).cast_mut().cast()
            ));
            Self { raw, errors }
        }
    }

    fn outcome(&self, has_failed: bool) -> Outcome {
        match self.errors.take() {
            said if said.is_empty() && !has_failed => Ok(()),
            said => Err(said),
        }
    }

    /// Reads bitcode. If `is_lazy`, a function's body is read only when it is linked.
    pub fn read(&self, bitcode: &[u8], is_lazy: bool) -> Outcome<Module<'_>> {
        let mut raw = ptr::null_mut();
        // SAFETY: the buffer is a copy. A lazy module owns it, and an eager one is done with it.
        let status = unsafe {
            let start = bitcode.as_ptr().cast();
            let name = c"bitcode".as_ptr();
            let buffer =
                llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bitcode.len(), name));
            if is_lazy {
                llvm!(LLVMGetBitcodeModuleInContext2(self.raw, buffer, &mut raw))
            } else {
                let status = llvm!(LLVMParseBitcodeInContext2(self.raw, buffer, &mut raw));
                llvm!(LLVMDisposeMemoryBuffer(buffer));
                status
            }
        };
        self.outcome(status != 0).map(|()| Module { raw, context: self })
    }

    pub fn attribute(&self, name: &str) -> Attribute {
        // SAFETY: the name is of an attribute that has no value.
        unsafe {
            let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
            Attribute(llvm!(LLVMCreateEnumAttribute(self.raw, kind, 0)))
        }
    }

    pub fn integer(&self, bits: u32) -> Type {
        // SAFETY: any width makes a type.
        Type(unsafe { llvm!(LLVMIntTypeInContext(self.raw, bits)) })
    }

    pub fn word(&self, number: u32) -> Value {
        // SAFETY: the type is an integer's.
        Value::of(unsafe { llvm!(LLVMConstInt(self.integer(32).0, number.into(), 0)) })
    }

    pub fn void(&self) -> Type {
        // SAFETY: it needs only the context.
        Type(unsafe { llvm!(LLVMVoidTypeInContext(self.raw)) })
    }

    pub fn generic_pointer(&self) -> Type {
        // SAFETY: it needs only the context.
        Type(unsafe { llvm!(LLVMPointerTypeInContext(self.raw, 0)) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: its modules borrow it, so they are gone.
        unsafe { llvm!(LLVMContextDispose(self.raw)) }
    }
}

pub struct Module<'a> {
    pub(super) raw: Raw,
    pub context: &'a Context,
}

impl Module<'_> {
    pub fn functions(&self) -> Vec<Symbol> {
        // SAFETY: each step starts from a function of the module.
        unsafe {
            let first = Value::new(llvm!(LLVMGetFirstFunction(self.raw)));
            successors(first, |it| Value::new(llvm!(LLVMGetNextFunction(it.raw()))))
                .map(Symbol)
                .collect()
        }
    }

    pub fn variables(&self) -> Vec<Symbol> {
        // SAFETY: each step starts from a variable of the module.
        unsafe {
            let first = Value::new(llvm!(LLVMGetFirstGlobal(self.raw)));
            successors(first, |it| Value::new(llvm!(LLVMGetNextGlobal(it.raw()))))
                .map(Symbol)
                .collect()
        }
    }

    pub fn symbols(&self) -> Vec<Symbol> {
        [self.functions(), self.variables()].concat()
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.functions().into_iter().flat_map(Symbol::instructions)
    }

    pub fn link(&self, other: Self) -> Outcome {
        // SAFETY: they share a context, and `other` is not used again.
        self.context.outcome(unsafe { llvm!(LLVMLinkModules2(self.raw, other.raw)) } != 0)
    }

    /// Makes the uses of a declared function go to the one with this name.
    pub fn redirect(&self, function: Symbol, name: &str) {
        // SAFETY: both are functions of the module, and so have one type.
        unsafe {
            match Value::new(llvm!(LLVMGetNamedFunction(self.raw, c_string(name).as_ptr()))) {
                Some(other) if other == function.0 => {}
                Some(other) => llvm!(LLVMReplaceAllUsesWith(function.raw(), other.raw())),
                None => function.rename(name),
            }
        }
    }

    /// Makes a variable that can change start and end at a multiple of `bytes`.
    pub fn pad(&self, variable: Symbol, bytes: u32) {
        let Some(value) = variable.initializer() else { return };
        // SAFETY: it is a variable, and the new one takes its place in every use.
        unsafe {
            let old = variable.raw();
            let name = variable.name();
            if llvm!(LLVMIsGlobalConstant(old)) != 0 || name.starts_with("llvm.") {
                return;
            }
            let size =
                llvm!(LLVMABISizeOfType(llvm!(LLVMGetModuleDataLayout(self.raw)), value.ty().0));
            let gap = llvm!(LLVMArrayType2(
                self.context.integer(8).0,
                size.next_multiple_of(bytes.into()) - size
            ));
            let fields = [value.raw(), llvm!(LLVMConstNull(gap))];
            let padded = llvm!(LLVMConstStructInContext(self.context.raw, fields.as_ptr(), 2, 1));
            let space = llvm!(LLVMGetPointerAddressSpace(variable.0.ty().0));
            let new = llvm!(LLVMAddGlobalInAddressSpace(
                self.raw,
                llvm!(LLVMTypeOf(padded)),
                c"".as_ptr(),
                space
            ));
            llvm!(LLVMSetInitializer(new, padded));
            llvm!(LLVMSetLinkage(new, llvm!(LLVMGetLinkage(old))));
            llvm!(LLVMSetAlignment(new, llvm!(LLVMGetAlignment(old)).max(bytes)));
            llvm!(LLVMReplaceAllUsesWith(old, new));
            llvm!(LLVMDeleteGlobal(old));
            Symbol(Value::of(new)).rename(&name);
        }
    }
}

/// LLVM's NVPTX back end, for one architecture.
pub struct Machine(Raw);

impl Machine {
    pub fn new(cpu: &str, features: &str) -> Outcome<Self> {
        const AGGRESSIVE: u32 = 3;
        let [triple, cpu, features] = [TARGET, cpu, features].map(c_string);
        let mut target = ptr::null_mut();
        let mut message = ptr::null_mut();
        // SAFETY: the strings outlive the calls, and the target is there if its lookup succeeds.
        unsafe {
            if llvm!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
                return Err(take_message(message));
            }
            let raw = llvm!(LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                AGGRESSIVE,
                0,
                0
            ));
            // Only LLVM's comments say for certain which inlined call an instruction is in.
            llvm!(LLVMSetTargetMachineAsmVerbosity(raw, 1));
            Ok(Self(raw))
        }
    }

    /// Runs passes, written as for `opt -passes`.
    pub fn run(&self, passes: &str, module: &Module) -> Outcome {
        // SAFETY: the options and the message are each freed once, after their last use.
        unsafe {
            let options = llvm!(LLVMCreatePassBuilderOptions());
            llvm!(LLVMPassBuilderOptionsSetSLPVectorization(options, 1));
            let error =
                llvm!(LLVMRunPasses(module.raw, c_string(passes).as_ptr(), self.0, options));
            llvm!(LLVMDisposePassBuilderOptions(options));
            if !error.is_null() {
                let message = llvm!(LLVMGetErrorMessage(error));
                let said = CStr::from_ptr(message).to_string_lossy().into_owned();
                llvm!(LLVMDisposeErrorMessage(message));
                return Err(said);
            }
        }
        module.context.outcome(false)
    }

    pub fn print(&self, module: &Module) -> Outcome<String> {
        const ASSEMBLY: u32 = 0;
        let mut message = ptr::null_mut();
        let mut buffer = ptr::null_mut();
        // SAFETY: it gives either a message or a buffer, which is copied before it is freed.
        let ptx = unsafe {
            if llvm!(LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                module.raw,
                ASSEMBLY,
                &mut message,
                &mut buffer
            )) != 0
            {
                return Err(take_message(message));
            }
            let ptx = text(llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
            llvm!(LLVMDisposeMemoryBuffer(buffer));
            ptx
        };
        module.context.outcome(false).map(|()| ptx)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to it.
        unsafe { llvm!(LLVMDisposeTargetMachine(self.0)) }
    }
}
