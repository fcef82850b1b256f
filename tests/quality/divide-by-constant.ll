; Checks made by tools/make-test, which refreshes them with --update. Options: --check nir --drop constants,divergence,preamble -- --threadgroup 64,1,1
; RUN: airlift %s -o %t.bin --emit nir --threadgroup 64,1,1
; RUN: sed -E '1,/^impl /d; s, *//.*,,; /^ *$/d; /= load_const /d; s/^ *(con|div) //; /@preamble_start_ir3/,/^    [}]$/d' %t.nir > %t.kept
; RUN: FileCheck --match-full-lines %s < %t.kept
; RUN: count 23 < %t.kept

; Division by a constant is a multiplication: no reciprocal and no branch.
target triple = "air64-apple-macosx14.0.0"

define void @k(ptr addrspace(1) %data, i32 %id) {
  %index = zext i32 %id to i64
  %at = getelementptr inbounds i32, ptr addrspace(1) %data, i64 %index
  %x = load i32, ptr addrspace(1) %at, align 4
  %y = udiv i32 %x, 10
  store i32 %y, ptr addrspace(1) %at, align 4
  ret void
}

!air.version = !{!0}
!air.kernel = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @k, !{}, !{!2, !3}}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!3 = !{i32 1, !"air.thread_index_in_threadgroup"}

; CHECK:     block [[B1:b[0-9]+]]:
; CHECK:     block [[B2:b[0-9]+]]:
; CHECK-DAG: 32x3 [[V3:%[0-9]+]] = @load_local_invocation_id
; CHECK-DAG: 32x2 [[V4:%[0-9]+]] = @load_const_ir3 ([[V5:%[0-9]+]] (0x6)) (base=0)
; CHECK-DAG: 64 [[V6:%[0-9]+]] = pack_64_2x32_split [[V4]].x, [[V4]].y
; CHECK-DAG: 32 [[V7:%[0-9]+]] = ishl [[V3]].x, [[V8:%[0-9]+]] (0x2)
; CHECK-DAG: 32 [[V9:%[0-9]+]] = @load_global_offset ([[V6]], [[V7]]) (base=0, access=none, align_mul=4, align_offset=0, offset_shift=0, range=0)
; CHECK-DAG: 32 [[V10:%[0-9]+]] = umul_16x16 [[V9]], [[V11:%[0-9]+]] (0xcccd)
; CHECK-DAG: 32 [[V12:%[0-9]+]] = ushr [[V10]], [[V13:%[0-9]+]] (0x10)
; CHECK-DAG: 32 [[V14:%[0-9]+]] = ushr [[V9]], [[V13]] (0x10)
; CHECK-DAG: 32 [[V15:%[0-9]+]] = umul_16x16 [[V14]], [[V11]] (0xcccd)
; CHECK-DAG: 32 [[V16:%[0-9]+]] = iadd [[V15]], [[V12]]
; CHECK-DAG: 32 [[V17:%[0-9]+]] = iand [[V16]], [[V18:%[0-9]+]] (0xffff)
; CHECK-DAG: 32 [[V19:%[0-9]+]] = umul_16x16 [[V9]], [[V20:%[0-9]+]] (0xcccc)
; CHECK-DAG: 32 [[V21:%[0-9]+]] = iadd [[V19]], [[V17]]
; CHECK-DAG: 32 [[V22:%[0-9]+]] = ushr [[V21]], [[V13]] (0x10)
; CHECK-DAG: 32 [[V23:%[0-9]+]] = umul_16x16 [[V14]], [[V20]] (0xcccc)
; CHECK-DAG: 32 [[V24:%[0-9]+]] = ushr [[V16]], [[V13]] (0x10)
; CHECK-DAG: 32 [[V25:%[0-9]+]] = iadd3 [[V22]], [[V24]], [[V23]]
; CHECK-DAG: 32 [[V26:%[0-9]+]] = ushr [[V25]], [[V27:%[0-9]+]] (0x3)
; CHECK:     @store_global_offset ([[V26]], [[V6]], [[V7]]) (base=0, wrmask=x, access=none, align_mul=4, align_offset=0, offset_shift=0)
; CHECK:     block [[B28:b[0-9]+]]:
; CHECK:     }
