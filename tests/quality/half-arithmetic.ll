; Checks made by tools/make-test, which refreshes them with --update. Options: --check asm --drop sync,preamble -- --threadgroup 64,1,1 --flush-half-denormals
; RUN: airlift %s -o %t.bin --emit asm --threadgroup 64,1,1 --flush-half-denormals
; RUN: sed -E '/^;/d; /^ *$/d; /^shps/ {:a; N; /shpe\n/!ba; s/.*\n//; s/[(]jp[)]//}; s/[(](sy|ss|eq|ul|last|nop[0-9])[)] ?//g; /^([(]rpt[0-9][)])?nop$/d' %t.asm > %t.kept
; RUN: FileCheck --match-full-lines %s < %t.kept
; RUN: count 5 < %t.kept

; With denormals given up, half arithmetic stays in half registers.
target triple = "air64-apple-macosx14.0.0"

define void @k(ptr addrspace(1) %data, i32 %id) {
  %index = zext i32 %id to i64
  %at = getelementptr inbounds half, ptr addrspace(1) %data, i64 %index
  %x = load half, ptr addrspace(1) %at, align 2
  %y = fmul fast half %x, %x
  store half %y, ptr addrspace(1) %at, align 2
  ret void
}

!air.version = !{!0}
!air.kernel = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @k, !{}, !{!2, !3}}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!3 = !{i32 1, !"air.thread_index_in_threadgroup"}

; CHECK-DAG: shl.b [[R2:r[0-9]+[.][xyzw]]], [[R1:r[0-9]+[.][xyzw]]], 1
; CHECK-DAG: ldg.a.u16 [[H3:hr[0-9]+[.][xyzw]]], g[c1.z+[[R2]]+0], 1
; CHECK-DAG: mul.f [[H4:hr[0-9]+[.][xyzw]]], [[H3]], [[H3]]
; CHECK:     stg.a.u16 g[c1.z+[[R2]]+0], [[H4]], 1
; CHECK:     end
