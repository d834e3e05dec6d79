//! A module with memory of each sort, for this family's tests.

use crate::ir::Id;
use crate::ir::spirv::AddressingModel;
use crate::transform::fixture::{Fixture, Parts};

/// ```text
/// %30 int[2]          %40 local int, initialized    %50 Workgroup int
/// %31 Function %30    %41 local int, uninitialized  %51 buffer { int, int[] }
/// %32 null %30        %42 local %30, initialized    %52 NonWritable buffer { int }
/// %33 Private int     %43 an int read from %40      %53 Private int, initialized
/// %34 Workgroup int   %44 %42[%43]                  %54 volatile Private int
/// %35 buffer int      %45 %51.0    %46 %52.0        %55 a buffer that nothing uses
/// ```
///
/// Block %21 can be marked dead. `tail` goes in the last block, %22, before its return.
pub fn storage(tail: &str) -> Parts {
    Fixture::with_main(&format!(
        "%40 = OpVariable %16 Function %11
         %41 = OpVariable %16 Function
         %42 = OpVariable %31 Function %32
         %43 = OpLoad %5 %40
         %44 = OpAccessChain %16 %42 %43
         %45 = OpAccessChain %35 %51 %10
         %46 = OpAccessChain %35 %52 %10
         OpSelectionMerge %22 None
         OpBranchConditional %9 %21 %22
         %21 = OpLabel
         OpBranch %22
         %22 = OpLabel
         {tail}
         OpReturn"
    ))
    .annotations(
        "OpDecorate %36 ArrayStride 4
         OpDecorate %37 Block OpMemberDecorate %37 0 Offset 0 OpMemberDecorate %37 1 Offset 4
         OpDecorate %38 Block OpMemberDecorate %38 0 Offset 0 OpMemberDecorate %38 0 NonWritable
         OpDecorate %51 DescriptorSet 0 OpDecorate %51 Binding 0
         OpDecorate %52 DescriptorSet 0 OpDecorate %52 Binding 1
         OpDecorate %55 DescriptorSet 0 OpDecorate %55 Binding 2
         OpDecorate %54 Volatile",
    )
    .globals(
        "%29 = OpConstant %6 2
         %30 = OpTypeArray %5 %29
         %31 = OpTypePointer Function %30
         %32 = OpConstantNull %30
         %33 = OpTypePointer Private %5
         %34 = OpTypePointer Workgroup %5
         %35 = OpTypePointer StorageBuffer %5
         %36 = OpTypeRuntimeArray %5
         %37 = OpTypeStruct %5 %36
         %38 = OpTypeStruct %5
         %27 = OpTypePointer StorageBuffer %37
         %28 = OpTypePointer StorageBuffer %38
         %50 = OpVariable %34 Workgroup
         %51 = OpVariable %27 StorageBuffer
         %52 = OpVariable %28 StorageBuffer
         %53 = OpVariable %33 Private %10
         %54 = OpVariable %33 Private %10
         %55 = OpVariable %28 StorageBuffer",
    )
}

/// As [`storage`], with %79, a PhysicalStorageBuffer pointer to int, just before `tail`.
pub fn physical_storage(tail: &str) -> Parts {
    storage(&format!("%79 = OpConvertUToPtr %76 %78 {tail}"))
        .addressing(AddressingModel::PhysicalStorageBuffer64)
        .preamble(
            "OpCapability Int64 OpCapability PhysicalStorageBufferAddresses
             OpExtension \"SPV_KHR_physical_storage_buffer\"",
        )
        .globals(
            "%76 = OpTypePointer PhysicalStorageBuffer %5
             %77 = OpTypeInt 64 0 %78 = OpConstant %77 256",
        )
}

impl Parts {
    pub(super) fn with_dead_block(&self) -> Fixture {
        let mut fixture = self.build();
        fixture.cx.mark_dead(Id(21));
        fixture
    }

    /// Adds function %60, with two pointers to int, %62 and %63, and one block, %64.
    pub(super) fn with_callee(self) -> Self {
        self.globals("%61 = OpTypeFunction %2 %16 %16").functions(
            "%60 = OpFunction %2 None %61
             %62 = OpFunctionParameter %16
             %63 = OpFunctionParameter %16
             %64 = OpLabel OpReturn OpFunctionEnd",
        )
    }

    /// Adds %70 and %71, buffers of a struct of one storage-only half.
    pub(super) fn with_halves(self) -> Self {
        self.preamble("OpCapability StorageBuffer16BitAccess")
            .annotations(
                "OpDecorate %73 Block OpMemberDecorate %73 0 Offset 0
                 OpDecorate %70 DescriptorSet 1 OpDecorate %70 Binding 0
                 OpDecorate %71 DescriptorSet 1 OpDecorate %71 Binding 1",
            )
            .globals(
                "%72 = OpTypeFloat 16
                 %73 = OpTypeStruct %72
                 %74 = OpTypePointer StorageBuffer %73
                 %75 = OpTypePointer StorageBuffer %72
                 %70 = OpVariable %74 StorageBuffer
                 %71 = OpVariable %74 StorageBuffer",
            )
    }
}
