//! The functions of LLVM's C API that the build uses, found in the toolchain's library at run time.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

/// Any of the API's handles.
pub type Raw = *mut c_void;
type Text = *const c_char;
type Bool = c_int;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            /// `llvm::cl::ResetAllOptionOccurrences`, which the C API lacks.
            pub reset_options: unsafe extern "C" fn(),
            _library: Library,
        }

        impl Api {
            fn open(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: it is the library that rustc itself loads, and the types are those of its
                // headers. The pointers do not outlive it.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)*
                        reset_options: *library.get(b"_ZN4llvm2cl25ResetAllOptionOccurrencesEv")?,
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    LLVMParseCommandLineOptions(c_int, *const Text, Text);
    LLVMInstallFatalErrorHandler(extern "C" fn(Text));
    LLVMResetFatalErrorHandler();
    LLVMDisposeMessage(*mut c_char);
    LLVMGetErrorMessage(Raw) -> *mut c_char;
    LLVMDisposeErrorMessage(*mut c_char);

    LLVMContextCreate() -> Raw;
    LLVMContextDispose(Raw);
    LLVMContextSetDiscardValueNames(Raw, Bool);
    LLVMContextSetDiagnosticHandler(Raw, extern "C" fn(Raw, Raw), Raw);
    LLVMGetDiagInfoDescription(Raw) -> *mut c_char;
    LLVMGetDiagInfoSeverity(Raw) -> c_uint;

    LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Raw;
    LLVMGetBufferStart(Raw) -> Text;
    LLVMGetBufferSize(Raw) -> usize;
    LLVMDisposeMemoryBuffer(Raw);
    LLVMParseBitcodeInContext2(Raw, Raw, *mut Raw) -> Bool;
    LLVMGetBitcodeModuleInContext2(Raw, Raw, *mut Raw) -> Bool;
    LLVMLinkModules2(Raw, Raw) -> Bool;
    LLVMGetModuleContext(Raw) -> Raw;
    LLVMGetModuleDataLayout(Raw) -> Raw;
    LLVMABISizeOfType(Raw, Raw) -> u64;
    LLVMGetFirstFunction(Raw) -> Raw;
    LLVMGetNextFunction(Raw) -> Raw;
    LLVMGetFirstGlobal(Raw) -> Raw;
    LLVMGetNextGlobal(Raw) -> Raw;
    LLVMGetNamedFunction(Raw, Text) -> Raw;
    LLVMAddFunction(Raw, Text, Raw) -> Raw;
    LLVMAddGlobalInAddressSpace(Raw, Raw, Text, c_uint) -> Raw;
    LLVMDeleteGlobal(Raw);

    LLVMTypeOf(Raw) -> Raw;
    LLVMGetTypeKind(Raw) -> c_uint;
    LLVMGetIntTypeWidth(Raw) -> c_uint;
    LLVMGetVectorSize(Raw) -> c_uint;
    LLVMGetElementType(Raw) -> Raw;
    LLVMGetPointerAddressSpace(Raw) -> c_uint;
    LLVMIntTypeInContext(Raw, c_uint) -> Raw;
    LLVMVoidTypeInContext(Raw) -> Raw;
    LLVMPointerTypeInContext(Raw, c_uint) -> Raw;
    LLVMArrayType2(Raw, u64) -> Raw;
    LLVMFunctionType(Raw, *const Raw, c_uint, Bool) -> Raw;

    LLVMGetValueName2(Raw, *mut usize) -> Text;
    LLVMSetValueName2(Raw, Text, usize);
    LLVMGetNumOperands(Raw) -> c_int;
    LLVMGetOperand(Raw, c_uint) -> Raw;
    LLVMReplaceAllUsesWith(Raw, Raw);
    LLVMIsAFunction(Raw) -> Raw;
    LLVMIsAGlobalVariable(Raw) -> Raw;
    LLVMIsAInlineAsm(Raw) -> Raw;
    LLVMGetInlineAsmAsmString(Raw, *mut usize) -> Text;
    LLVMConstInt(Raw, u64, Bool) -> Raw;
    LLVMConstNull(Raw) -> Raw;
    LLVMConstStructInContext(Raw, *const Raw, c_uint, Bool) -> Raw;
    LLVMGetPoison(Raw) -> Raw;

    LLVMIsDeclaration(Raw) -> Bool;
    LLVMGetLinkage(Raw) -> c_uint;
    LLVMSetLinkage(Raw, c_uint);
    LLVMGetAlignment(Raw) -> c_uint;
    LLVMSetAlignment(Raw, c_uint);
    LLVMIsGlobalConstant(Raw) -> Bool;
    LLVMGetInitializer(Raw) -> Raw;
    LLVMSetInitializer(Raw, Raw);
    LLVMGetFunctionCallConv(Raw) -> c_uint;
    LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
    LLVMCreateEnumAttribute(Raw, c_uint, u64) -> Raw;
    LLVMAddAttributeAtIndex(Raw, c_uint, Raw);
    LLVMAddCallSiteAttribute(Raw, c_uint, Raw);
    LLVMGetStringAttributeAtIndex(Raw, c_uint, Text, c_uint) -> Raw;
    LLVMGetStringAttributeValue(Raw, *mut c_uint) -> Text;

    LLVMGetFirstBasicBlock(Raw) -> Raw;
    LLVMGetNextBasicBlock(Raw) -> Raw;
    LLVMGetFirstInstruction(Raw) -> Raw;
    LLVMGetNextInstruction(Raw) -> Raw;
    LLVMGetInstructionOpcode(Raw) -> c_uint;
    LLVMGetCalledValue(Raw) -> Raw;
    LLVMGetNumArgOperands(Raw) -> c_uint;
    LLVMGetOrdering(Raw) -> c_uint;
    LLVMGetAtomicRMWBinOp(Raw) -> c_uint;
    LLVMGetCmpXchgSuccessOrdering(Raw) -> c_uint;
    LLVMGetCmpXchgFailureOrdering(Raw) -> c_uint;
    LLVMIsAtomicSingleThread(Raw) -> Bool;
    LLVMInstructionGetDebugLoc(Raw) -> Raw;
    LLVMInstructionEraseFromParent(Raw);

    LLVMCloneModule(Raw) -> Raw;
    LLVMDisposeModule(Raw);
    LLVMRemoveEnumAttributeAtIndex(Raw, c_uint, c_uint);
    LLVMRemoveCallSiteEnumAttribute(Raw, c_uint, c_uint);
    LLVMCountStructElementTypes(Raw) -> c_uint;
    LLVMIsAInstruction(Raw) -> Raw;
    LLVMIsAConstant(Raw) -> Raw;
    LLVMIsAConstantInt(Raw) -> Raw;
    LLVMIsAUndefValue(Raw) -> Raw;
    LLVMConstIntGetZExtValue(Raw) -> u64;
    LLVMGetInstructionParent(Raw) -> Raw;
    LLVMIsATerminatorInst(Raw) -> Raw;
    LLVMGetNumSuccessors(Raw) -> c_uint;
    LLVMGetSuccessor(Raw, c_uint) -> Raw;
    LLVMGetIncomingBlock(Raw, c_uint) -> Raw;
    LLVMGetICmpPredicate(Raw) -> c_uint;
    LLVMGetVolatile(Raw) -> Bool;
    LLVMDILocationGetLine(Raw) -> c_uint;
    LLVMDILocationGetColumn(Raw) -> c_uint;
    LLVMDILocationGetScope(Raw) -> Raw;
    LLVMDILocationGetInlinedAt(Raw) -> Raw;
    LLVMDIScopeGetFile(Raw) -> Raw;
    LLVMDIFileGetDirectory(Raw, *mut c_uint) -> Text;
    LLVMDIFileGetFilename(Raw, *mut c_uint) -> Text;

    LLVMCreateBuilderInContext(Raw) -> Raw;
    LLVMDisposeBuilder(Raw);
    LLVMPositionBuilderBefore(Raw, Raw);
    LLVMSetCurrentDebugLocation2(Raw, Raw);
    LLVMBuildCall2(Raw, Raw, Raw, *const Raw, c_uint, Text) -> Raw;
    LLVMGetCastOpcode(Raw, Bool, Raw, Bool) -> c_uint;
    LLVMBuildCast(Raw, c_uint, Raw, Raw, Text) -> Raw;
    LLVMBuildICmp(Raw, c_uint, Raw, Raw, Text) -> Raw;
    LLVMBuildInsertValue(Raw, Raw, Raw, c_uint, Text) -> Raw;
    LLVMBuildExtractElement(Raw, Raw, Raw, Text) -> Raw;
    LLVMBuildInsertElement(Raw, Raw, Raw, Raw, Text) -> Raw;

    LLVMGetTargetFromTriple(Text, *mut Raw, *mut *mut c_char) -> Bool;
    LLVMCreateTargetMachine(Raw, Text, Text, Text, c_uint, c_uint, c_uint) -> Raw;
    LLVMDisposeTargetMachine(Raw);
    LLVMSetTargetMachineAsmVerbosity(Raw, Bool);
    LLVMTargetMachineEmitToMemoryBuffer(Raw, Raw, c_uint, *mut *mut c_char, *mut Raw) -> Bool;
    LLVMCreatePassBuilderOptions() -> Raw;
    LLVMDisposePassBuilderOptions(Raw);
    LLVMPassBuilderOptionsSetSLPVectorization(Raw, Bool);
    LLVMRunPasses(Raw, Text, Raw, Raw) -> Raw;
}

static API: OnceLock<Result<Api, String>> = OnceLock::new();

/// Loads the library, once for the process, which has one toolchain.
pub fn load(path: &Path) -> Result<(), String> {
    let opened = API.get_or_init(|| {
        let api = Api::open(path).map_err(|cause| cause.to_string())?;
        // SAFETY: these only register the target.
        unsafe {
            (api.LLVMInitializeNVPTXTargetInfo)();
            (api.LLVMInitializeNVPTXTarget)();
            (api.LLVMInitializeNVPTXTargetMC)();
            (api.LLVMInitializeNVPTXAsmPrinter)();
        }
        Ok(api)
    });
    opened.as_ref().map(drop).map_err(String::clone)
}

pub fn api() -> &'static Api {
    API.get().and_then(|opened| opened.as_ref().ok()).expect("LLVM has been loaded")
}

/// Calls a function of the API.
macro_rules! llvm {
    ($name:ident($($argument:expr),* $(,)?)) => {
        ($crate::llvm::api::api().$name)($($argument),*)
    };
}

pub(super) use llvm;
