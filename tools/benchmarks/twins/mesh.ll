; A lit surface with an alpha test. The same as mesh.vert and mesh.frag.
target triple = "air64-apple-macosx14.0.0"

%Out = type <{ <4 x float>, <4 x float>, <4 x float>, <2 x float> }>

define %Out @vertex_main(<4 x float> %position, <4 x float> %normal, <2 x float> %uv, ptr addrspace(2) %model) {
  %projection = getelementptr i8, ptr addrspace(2) %model, i64 64
  %world = call <4 x float> @transform(ptr addrspace(2) %model, <4 x float> %position)
  %clip = call <4 x float> @transform(ptr addrspace(2) %projection, <4 x float> %world)
  %turned = call <4 x float> @transform(ptr addrspace(2) %model, <4 x float> %normal)
  %out0 = insertvalue %Out poison, <4 x float> %clip, 0
  %out1 = insertvalue %Out %out0, <4 x float> %world, 1
  %out2 = insertvalue %Out %out1, <4 x float> %turned, 2
  %out3 = insertvalue %Out %out2, <2 x float> %uv, 3
  ret %Out %out3
}

define <4 x float> @fragment_main(<4 x float> %world, <4 x float> %normal, <2 x float> %uv,
                                  ptr addrspace(1) %image, ptr addrspace(2) %sampler, ptr addrspace(2) %scene) {
  %albedo = call <4 x float> @sample(ptr addrspace(1) %image, ptr addrspace(2) %sampler, <2 x float> %uv)
  %alpha = extractelement <4 x float> %albedo, i64 3
  %clear = fcmp fast olt float %alpha, 0.5
  br i1 %clear, label %discard, label %light
discard:
  call void @air.discard_fragment()
  br label %light
light:
  %uniforms = load [3 x <4 x float>], ptr addrspace(2) %scene
  %lamp = extractvalue [3 x <4 x float>] %uniforms, 0
  %eye = extractvalue [3 x <4 x float>] %uniforms, 1
  %tint = extractvalue [3 x <4 x float>] %uniforms, 2
  %n = call <4 x float> @normalize(<4 x float> %normal)
  %to_lamp = fsub fast <4 x float> %lamp, %world
  %l = call <4 x float> @normalize(<4 x float> %to_lamp)
  %to_eye = fsub fast <4 x float> %eye, %world
  %v = call <4 x float> @normalize(<4 x float> %to_eye)
  %between = fadd fast <4 x float> %l, %v
  %halfway = call <4 x float> @normalize(<4 x float> %between)
  %glancing = call float @facing(<4 x float> %n, <4 x float> %halfway)
  %shine = call fast float @air.fast_powr.f32(float %glancing, float 20.0)
  %diffuse = call float @facing(<4 x float> %n, <4 x float> %l)
  %diffuse4 = call <4 x float> @splat(float %diffuse)
  %shine4 = call <4 x float> @splat(float %shine)
  %matte = fmul fast <4 x float> %albedo, %diffuse4
  %lit = fadd fast <4 x float> %matte, %shine4
  %tinted = fmul fast <4 x float> %lit, %tint
  ret <4 x float> %tinted
}

define internal <4 x float> @splat(float %x) {
  %one = insertelement <4 x float> poison, float %x, i64 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  ret <4 x float> %all
}

define internal <4 x float> @normalize(<4 x float> %vector) {
  %square = call fast float @air.dot.v4f32(<4 x float> %vector, <4 x float> %vector)
  %inverse = call fast float @air.fast_rsqrt.f32(float %square)
  %factor = call <4 x float> @splat(float %inverse)
  %unit = fmul fast <4 x float> %vector, %factor
  ret <4 x float> %unit
}

define internal float @facing(<4 x float> %a, <4 x float> %b) {
  %cosine = call fast float @air.dot.v4f32(<4 x float> %a, <4 x float> %b)
  %positive = call fast float @air.fast_fmax.f32(float %cosine, float 0.0)
  ret float %positive
}

declare void @air.discard_fragment()
declare float @air.dot.v4f32(<4 x float>, <4 x float>)
declare float @air.fast_rsqrt.f32(float)
declare float @air.fast_fmax.f32(float, float)
declare float @air.fast_powr.f32(float, float)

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
!1 = !{ptr @vertex_main, !{!10, !11, !12, !13}, !{!20, !21, !22, !23}}
!2 = !{ptr @fragment_main, !{!30}, !{!40, !41, !42, !43, !44, !45}}
!10 = !{!"air.position", !"air.arg_type_name", !"float4"}
!11 = !{!"air.vertex_output", !"user(world)", !"air.arg_type_name", !"float4"}
!12 = !{!"air.vertex_output", !"user(normal)", !"air.arg_type_name", !"float4"}
!13 = !{!"air.vertex_output", !"user(uv)", !"air.arg_type_name", !"float2"}
!20 = !{i32 0, !"air.vertex_input", !"air.location_index", i32 0, i32 1, !"air.arg_type_name", !"float4"}
!21 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 1, i32 1, !"air.arg_type_name", !"float4"}
!22 = !{i32 2, !"air.vertex_input", !"air.location_index", i32 2, i32 1, !"air.arg_type_name", !"float2"}
!23 = !{i32 3, !"air.buffer", !"air.buffer_size", i32 128, !"air.location_index", i32 0, i32 1, !"air.read"}
!30 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!40 = !{i32 0, !"air.fragment_input", !"user(world)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4"}
!41 = !{i32 1, !"air.fragment_input", !"user(normal)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float4"}
!42 = !{i32 2, !"air.fragment_input", !"user(uv)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2"}
!43 = !{i32 3, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>"}
!44 = !{i32 4, !"air.sampler", !"air.location_index", i32 0, i32 1}
!45 = !{i32 5, !"air.buffer", !"air.buffer_size", i32 48, !"air.location_index", i32 0, i32 1, !"air.read"}
