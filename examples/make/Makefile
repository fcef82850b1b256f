AIRLIFT ?= airlift
SHADERS ?= ../shaders

# A run that fails still writes its report, which must not pass for a finished build.
.DELETE_ON_ERROR:

all: out/shaders.json out/saxpy.bin

# Every function of a folder. The report stands for all of their files, the depfile knows
# the inputs, and `+` lets airlift's workers share the job slots of `make -j`.
out/shaders.json:
	+$(AIRLIFT) $(SHADERS) -o out/shaders --report $@ --depfile $@.d

# One function.
out/saxpy.bin: $(SHADERS)/saxpy.ll
	$(AIRLIFT) $< --function saxpy --chip a750 -o $@

-include out/shaders.json.d
