; Checks made by tools/make-test, which refreshes them with --update. Options: --check nir --drop constants,divergence,preamble
; RUN: airlift %s -o %t.bin --emit nir
; RUN: sed -E '1,/^impl /d; s, *//.*,,; /^ *$/d; /= load_const /d; s/^ *(con|div) //; /@preamble_start_ir3/,/^    [}]$/d' %t.nir > %t.kept
; RUN: FileCheck --match-full-lines %s < %t.kept
; RUN: count 29 < %t.kept

; Uniform products share the upper half of their common factor, and each has one shift left.
target triple = "air64-apple-macosx14.0.0"

define void @k(ptr addrspace(1) %data, <3 x i32> %group) {
  %x = extractelement <3 x i32> %group, i32 0
  %y = extractelement <3 x i32> %group, i32 1
  %z = extractelement <3 x i32> %group, i32 2
  %at = getelementptr inbounds i32, ptr addrspace(1) %data, i32 %x
  %first = mul i32 %x, %y
  %second = mul i32 %x, %z
  %both = xor i32 %first, %second
  store i32 %both, ptr addrspace(1) %at, align 4
  ret void
}

!air.version = !{!0}
!air.kernel = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @k, !{}, !{!2, !3}}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!3 = !{i32 1, !"air.threadgroup_position_in_grid"}

; CHECK:     block [[B1:b[0-9]+]]:
; CHECK:     block [[B2:b[0-9]+]]:
; CHECK-DAG: 32x3 [[V3:%[0-9]+]] = @load_const_ir3 ([[V4:%[0-9]+]] (0xc)) (base=0)
; CHECK-DAG: 32x3 [[V5:%[0-9]+]] = @load_workgroup_id
; CHECK-DAG: 32 [[V6:%[0-9]+]] = iadd [[V5]].x, [[V3]].x
; CHECK-DAG: 32 [[V7:%[0-9]+]] = iadd [[V5]].y, [[V3]].y
; CHECK-DAG: 32 [[V8:%[0-9]+]] = iadd [[V5]].z, [[V3]].z
; CHECK-DAG: 32 [[V9:%[0-9]+]] = umul_16x16 [[V6]], [[V7]]
; CHECK-DAG: 32 [[V10:%[0-9]+]] = ushr [[V7]], [[V11:%[0-9]+]] (0x10)
; CHECK-DAG: 32 [[V12:%[0-9]+]] = umul_16x16 [[V6]], [[V10]]
; CHECK-DAG: 32 [[V13:%[0-9]+]] = ushr [[V6]], [[V11]] (0x10)
; CHECK-DAG: 32 [[V14:%[0-9]+]] = umul_16x16 [[V7]], [[V13]]
; CHECK-DAG: 32 [[V15:%[0-9]+]] = iadd [[V12]], [[V14]]
; CHECK-DAG: 32 [[V16:%[0-9]+]] = ishl [[V15]], [[V11]] (0x10)
; CHECK-DAG: 32 [[V17:%[0-9]+]] = iadd [[V9]], [[V16]]
; CHECK-DAG: 32 [[V18:%[0-9]+]] = umul_16x16 [[V6]], [[V8]]
; CHECK-DAG: 32 [[V19:%[0-9]+]] = ushr [[V8]], [[V11]] (0x10)
; CHECK-DAG: 32 [[V20:%[0-9]+]] = umul_16x16 [[V6]], [[V19]]
; CHECK-DAG: 32 [[V21:%[0-9]+]] = umul_16x16 [[V8]], [[V13]]
; CHECK-DAG: 32 [[V22:%[0-9]+]] = iadd [[V20]], [[V21]]
; CHECK-DAG: 32 [[V23:%[0-9]+]] = ishl [[V22]], [[V11]] (0x10)
; CHECK-DAG: 32 [[V24:%[0-9]+]] = iadd [[V18]], [[V23]]
; CHECK-DAG: 32 [[V25:%[0-9]+]] = ixor [[V17]], [[V24]]
; CHECK-DAG: 32x2 [[V26:%[0-9]+]] = @load_const_ir3 ([[V27:%[0-9]+]] (0x16)) (base=0)
; CHECK-DAG: 64 [[V28:%[0-9]+]] = pack_64_2x32_split [[V26]].x, [[V26]].y
; CHECK-DAG: 32 [[V29:%[0-9]+]] = ishl [[V6]], [[V30:%[0-9]+]] (0x2)
; CHECK:     @store_global_offset ([[V25]], [[V28]], [[V29]]) (base=0, wrmask=x, access=none, align_mul=4, align_offset=0, offset_shift=0)
; CHECK:     block [[B31:b[0-9]+]]:
; CHECK:     }
