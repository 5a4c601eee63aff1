# The tests of the plain C++. They need a C++17 compiler and GoogleTest, and no simulator.

ROOT := ../..
OUT := $(ROOT)/out/unit
SOURCES := $(wildcard *.cc) $(shell find $$(../plain-folders $(ROOT)/src) -name '*.cc')
OBJECTS := $(addprefix $(OUT)/,$(notdir $(SOURCES:.cc=.o)))
CXXFLAGS ?= -O0 -g1
FLAGS := -std=c++17 -Wall -Wextra $(if $(STRICT),-Werror) -D_GLIBCXX_ASSERTIONS -I$(ROOT)/src $(shell pkg-config --cflags gtest_main 2>/dev/null)
LIBS := $(shell pkg-config --libs gtest_main 2>/dev/null || echo -lgtest_main -lgtest) -pthread
VPATH := $(sort $(dir $(SOURCES)))

.PHONY: run googletest
run: $(OUT)/unit_tests
	cd $(ROOT) && $(<:$(ROOT)/%=%) --gtest_brief=1

$(OUT)/unit_tests: $(OBJECTS)
	$(CXX) $(CXXFLAGS) -o $@ $^ $(LIBS)

$(OUT)/%.o: %.cc | googletest
	@mkdir -p $(OUT)
	$(CXX) $(CXXFLAGS) $(FLAGS) -MMD -MP -c -o $@ $<

googletest:
	@$(CXX) --version >/dev/null 2>&1 || \
		{ echo "The unit tests need the C++ compiler $(CXX). On Debian and Ubuntu: apt-get install g++" >&2; exit 1; }
	@$(CXX) $(FLAGS) -E -include gtest/gtest.h -x c++ /dev/null >/dev/null 2>&1 || \
		{ echo "The unit tests need GoogleTest. On Debian and Ubuntu: apt-get install libgtest-dev" >&2; exit 1; }

-include $(OBJECTS:.o=.d)
