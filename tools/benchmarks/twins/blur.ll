; A blur of any length along a line. The same as blur.vert and blur.frag.
target triple = "air64-apple-macosx14.0.0"

%Out = type <{ <4 x float>, <2 x float> }>
%Filter = type { [16 x <4 x float>], <2 x float>, i32 }

define %Out @vertex_main(<2 x float> %position) {
  %clip = shufflevector <2 x float> %position, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %half = fmul fast <2 x float> %position, splat (float 0.5)
  %uv = fadd fast <2 x float> %half, splat (float 0.5)
  %out0 = insertvalue %Out poison, <4 x float> %clip, 0
  %out1 = insertvalue %Out %out0, <2 x float> %uv, 1
  ret %Out %out1
}

define <4 x float> @fragment_main(<2 x float> %uv, ptr addrspace(1) %image, ptr addrspace(2) %sampler, ptr addrspace(2) %filter) {
start:
  %stride.at = getelementptr %Filter, ptr addrspace(2) %filter, i64 0, i32 1
  %stride = load <2 x float>, ptr addrspace(2) %stride.at
  %last.at = getelementptr %Filter, ptr addrspace(2) %filter, i64 0, i32 2
  %last = load i32, ptr addrspace(2) %last.at
  br label %tap
tap:
  %i = phi i32 [ 0, %start ], [ %next, %tap ]
  %at = phi <2 x float> [ %uv, %start ], [ %further, %tap ]
  %sum = phi <4 x float> [ zeroinitializer, %start ], [ %more, %tap ]
  %texel = call <4 x float> @sample(ptr addrspace(1) %image, ptr addrspace(2) %sampler, <2 x float> %at)
  %weight.at = getelementptr %Filter, ptr addrspace(2) %filter, i64 0, i32 0, i32 %i
  %weight = load <4 x float>, ptr addrspace(2) %weight.at
  %term = fmul fast <4 x float> %texel, %weight
  %more = fadd fast <4 x float> %sum, %term
  %further = fadd fast <2 x float> %at, %stride
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %last
  br i1 %again, label %tap, label %done
done:
  ret <4 x float> %more
}

define internal <4 x float> @sample(ptr addrspace(1) %texture, ptr addrspace(2) %sampler, <2 x float> %at) {
  %result = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %texture, ptr addrspace(2) %sampler,
      <2 x float> %at, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %result, 0
  ret <4 x float> %texel
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)

!air.version = !{!0}
!air.vertex = !{!1}
!air.fragment = !{!2}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @vertex_main, !{!10, !11}, !{!20}}
!2 = !{ptr @fragment_main, !{!30}, !{!40, !41, !42, !43}}
!10 = !{!"air.position", !"air.arg_type_name", !"float4"}
!11 = !{!"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"float2"}
!20 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float2"}
!30 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!40 = !{i32 0, !"air.fragment_input", !"user(uv)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2"}
!41 = !{i32 1, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>"}
!42 = !{i32 2, !"air.sampler", !"air.location_index", i32 0, i32 1}
!43 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 272, !"air.location_index", i32 0, i32 1, !"air.read"}
