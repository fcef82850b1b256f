; A textured, tinted quad. The same as sprite.vert and sprite.frag.
target triple = "air64-apple-macosx14.0.0"

%Out = type <{ <4 x float>, <2 x float>, <4 x float> }>

define %Out @vertex_main(<2 x float> %position, <2 x float> %uv, <4 x float> %color, ptr addrspace(2) %camera) {
  %point = shufflevector <2 x float> %position, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %clip = call <4 x float> @transform(ptr addrspace(2) %camera, <4 x float> %point)
  %out0 = insertvalue %Out poison, <4 x float> %clip, 0
  %out1 = insertvalue %Out %out0, <2 x float> %uv, 1
  %out2 = insertvalue %Out %out1, <4 x float> %color, 2
  ret %Out %out2
}

define <4 x float> @fragment_main(<2 x float> %uv, <4 x float> %color, ptr addrspace(1) %image, ptr addrspace(2) %sampler) {
  %texel = call <4 x float> @sample(ptr addrspace(1) %image, ptr addrspace(2) %sampler, <2 x float> %uv)
  %tinted = fmul fast <4 x float> %texel, %color
  ret <4 x float> %tinted
}

define internal <4 x float> @transform(ptr addrspace(2) %matrix, <4 x float> %vector) {
  %at0 = getelementptr <4 x float>, ptr addrspace(2) %matrix, i64 0
  %column0 = load <4 x float>, ptr addrspace(2) %at0
  %lane0 = shufflevector <4 x float> %vector, <4 x float> poison, <4 x i32> splat (i32 0)
  %term0 = fmul fast <4 x float> %column0, %lane0
  %at1 = getelementptr <4 x float>, ptr addrspace(2) %matrix, i64 1
  %column1 = load <4 x float>, ptr addrspace(2) %at1
  %lane1 = shufflevector <4 x float> %vector, <4 x float> poison, <4 x i32> splat (i32 1)
  %term1 = fmul fast <4 x float> %column1, %lane1
  %at2 = getelementptr <4 x float>, ptr addrspace(2) %matrix, i64 2
  %column2 = load <4 x float>, ptr addrspace(2) %at2
  %lane2 = shufflevector <4 x float> %vector, <4 x float> poison, <4 x i32> splat (i32 2)
  %term2 = fmul fast <4 x float> %column2, %lane2
  %at3 = getelementptr <4 x float>, ptr addrspace(2) %matrix, i64 3
  %column3 = load <4 x float>, ptr addrspace(2) %at3
  %lane3 = shufflevector <4 x float> %vector, <4 x float> poison, <4 x i32> splat (i32 3)
  %term3 = fmul fast <4 x float> %column3, %lane3
  %sum1 = fadd fast <4 x float> %term0, %term1
  %sum2 = fadd fast <4 x float> %sum1, %term2
  %sum3 = fadd fast <4 x float> %sum2, %term3
  ret <4 x float> %sum3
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
!1 = !{ptr @vertex_main, !{!10, !11, !12}, !{!20, !21, !22, !23}}
!2 = !{ptr @fragment_main, !{!30}, !{!40, !41, !42, !43}}
!10 = !{!"air.position", !"air.arg_type_name", !"float4"}
!11 = !{!"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"float2"}
!12 = !{!"air.vertex_output", !"user(color)", !"air.arg_type_name", !"float4"}
!20 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float2"}
!21 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float2"}
!22 = !{i32 2, !"air.vertex_input", !"air.location_index", i32 2, i32 1, !"air.arg_type_name", !"float4"}
!23 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 64, !"air.location_index", i32 0, i32 1, !"air.read"}
!30 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!40 = !{i32 0, !"air.fragment_input", !"user(uv)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2"}
!41 = !{i32 1, !"air.fragment_input", !"user(color)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4"}
!42 = !{i32 2, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>"}
!43 = !{i32 3, !"air.sampler", !"air.location_index", i32 0, i32 1}
