# The tests of the plain C++. They need a C++17 compiler and GoogleTest, and no simulator.

ROOT := ../..
OUT := $(ROOT)/out/unit
JOBS ?= 1
FOLDERS := $(sort $(dir $(shell find $$(../plain-folders $(ROOT)/src) -name '*.cc')))
UNITS := $(FOLDERS:$(ROOT)/src/%/=$(OUT)/%.unit.o)
TESTS := $(patsubst %.cc,$(OUT)/%.o,$(wildcard *.cc))
PRECOMPILED := $(OUT)/Precompiled.h
CXXFLAGS ?= -O0 -g1
FLAGS := -std=c++17 -Wall -Wextra $(if $(STRICT),-Werror) -D_GLIBCXX_ASSERTIONS -I$(ROOT)/src $(shell pkg-config --cflags gtest_main 2>/dev/null)
LIBS := $(shell pkg-config --libs gtest_main 2>/dev/null || echo -lgtest_main -lgtest) -pthread

.PHONY: run googletest
.SECONDEXPANSION:

run: $(OUT)/unit_tests
	cd $(ROOT) && seq 0 $$(($(JOBS) - 1)) | xargs -P $(JOBS) -I SHARD_NUMBER \
		env GTEST_TOTAL_SHARDS=$(JOBS) GTEST_SHARD_INDEX=SHARD_NUMBER $(<:$(ROOT)/%=%) --gtest_brief=1

$(OUT)/unit_tests: $(TESTS) $(UNITS)
	$(CXX) $(CXXFLAGS) -o $@ $^ $(LIBS)

# Reading headers takes longer than compiling most files. So GoogleTest's are read once, and each folder of the model is
# one unit, as in the library. g++ takes a unit's files for headers, where a member of a private type would be a fault.
$(TESTS): $(OUT)/%.o: %.cc $(PRECOMPILED).gch
	$(CXX) $(CXXFLAGS) $(FLAGS) -include $(PRECOMPILED) -MMD -MP -c -o $@ $<

$(PRECOMPILED).gch: | googletest
	@mkdir -p $(@D)
	echo '#include <gtest/gtest.h>' >$(PRECOMPILED)
	$(CXX) $(CXXFLAGS) $(FLAGS) -x c++-header -MD -MP -o $@ $(PRECOMPILED)

$(UNITS): $(OUT)/%.unit.o: $$(wildcard $(ROOT)/src/$$*/*.cc) | googletest
	@mkdir -p $(@D)
	@sh $(ROOT)/src/write-unit include $(wildcard $(ROOT)/src/$*/*.cc) >$(@:.o=.cc)
	$(CXX) $(CXXFLAGS) $(FLAGS) -Wno-unknown-warning-option -Wno-subobject-linkage -I. -MMD -MP -c -o $@ $(@:.o=.cc)

googletest:
	@$(CXX) --version >/dev/null 2>&1 || \
		{ echo "The unit tests need the C++ compiler $(CXX). On Debian and Ubuntu: apt-get install g++" >&2; exit 1; }
	@$(CXX) $(FLAGS) -E -include gtest/gtest.h -x c++ /dev/null >/dev/null 2>&1 || \
		{ echo "The unit tests need GoogleTest. On Debian and Ubuntu: apt-get install libgtest-dev" >&2; exit 1; }

-include $(patsubst %.o,%.d,$(TESTS) $(UNITS)) $(PRECOMPILED).d
