//! Stand-in compilers, and reading what a hunt made of them.

use std::fs;

use spirv_tools::assembler::{self, Assembler};

use crate::Folder;

pub const HUNT: &str = "hunt --no-reduce --corpus in.spv --seed 1 --steps 30 --variants 4";

impl Folder {
    /// With `cc.sh`, which does as told to a module that is longer than the original.
    pub fn with_compiler(when_grown: &str) -> Self {
        let folder = Self::new();
        folder.write_compiler(when_grown);
        folder
    }

    pub fn write_compiler(&self, when_grown: &str) {
        self.write_growth_test(1);
        let script = format!(
            "if sh grown.sh \"$1\"; then {when_grown}; fi; test -z \"$2\" || cp \"$1\" \"$2\""
        );
        self.write("cc.sh", script);
    }

    pub fn findings(&self, out: &str) -> Vec<String> {
        let entries = self
            .path(out)
            .read_dir()
            .unwrap()
            .map(|it| it.unwrap().path());
        let folders = entries.filter(|it| it.join("finding.json").exists());
        let mut names = Vec::from_iter(
            folders.map(|it| format!("{out}/{}", it.file_name().unwrap().display())),
        );
        names.sort();
        names
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The length of the sequence of the first finding in a folder.
    pub fn steps(&self, out: &str) -> usize {
        let finding = &self.findings(out)[0];
        self.sequence(&format!("{finding}/variant.transformations"))
            .len()
    }

    /// Hunts, and gives the folder of the one finding.
    #[track_caller]
    pub fn finds(&self, words: &str, signature: &str) -> String {
        let ran = self.run(&format!("{HUNT} --out out {words}"));
        assert_eq!(ran.status, Some(1), "{}{}", ran.out, ran.err);
        let [finding] = &self.findings("out")[..] else {
            panic!("{}", ran.out)
        };
        assert_eq!(
            self.text(&format!("{finding}/signature.txt")).trim_end(),
            signature
        );
        finding.clone()
    }

    /// With `in.spv`, a compute shader that adds 1 to a word, and `wrong.spv`, which subtracts it.
    pub fn with_adder() -> Self {
        let folder = Self::new();
        fs::remove_file(folder.path("in.facts")).unwrap();
        folder.write("in.spv", compute("%new = OpIAdd %uint %old %one"));
        folder.write("wrong.spv", compute("%new = OpISub %uint %old %one"));
        folder
    }
}

/// A shader whose `body` makes `%new` of `%old`, the first word of a buffer, which it replaces.
pub fn compute(body: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %bool = OpTypeBool
        %float = OpTypeFloat 32
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %block = OpTypeStruct %uint
        %to_block = OpTypePointer Uniform %block %to_uint = OpTypePointer Uniform %uint
        %buffer = OpVariable %to_block Uniform
        %main = OpFunction %void None %fn %entry = OpLabel
        %place = OpAccessChain %to_uint %buffer %zero %old = OpLoad %uint %place
        {body} OpStore %place %new OpReturn OpFunctionEnd"#
    );
    let assembler = assembler::create(Some(spirv_tools::TargetEnv::Universal_1_0));
    let binary = assembler.assemble(&text, Default::default()).unwrap();
    binary.as_bytes().to_vec()
}
