# Callbacks share signatures, so unused parameters are usual.
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wno-unused-parameter $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DDATA_DIRECTORY='"$(srcdir)/data"' -I$(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
LDADD = libxpview.a $(DEPS_LIBS) -lm

bin_PROGRAMS = xpview
xpview_SOURCES = src/cli/main.c
src/cli/demo.$(OBJEXT): data/demo.xplane.pb.gz data/record_demo.py
# A link-time optimizer does not see symbols that are defined in assembly.
src/cli/demo.$(OBJEXT): override CFLAGS += -fno-lto

ARFLAGS = cr
noinst_LIBRARIES = libxpview.a
libxpview_a_SOURCES =
include src/sources.am

PROTOS = proto/hlo.proto proto/saved.proto proto/summary.proto proto/trace.proto proto/xplane.proto
BUILT_SOURCES = $(PROTOS:.proto=.pb-c.c) $(PROTOS:.proto=.pb-c.h)
nodist_libxpview_a_SOURCES = $(BUILT_SOURCES) chip_table.c
CLEANFILES = $(nodist_libxpview_a_SOURCES)

chip_table.c: data/chips.awk data/chips.tsv
	$(AM_V_GEN)$(AWK) -f $(srcdir)/data/chips.awk $(srcdir)/data/chips.tsv >$@

proto/%.pb-c.c proto/%.pb-c.h: proto/%.proto
	$(AM_V_GEN)$(MKDIR_P) proto && $(PROTOC_C) --proto_path=$(srcdir)/proto --c_out=proto $<

UNIT_TESTS = tests/unit/test_classes \
	tests/unit/test_cursor tests/unit/test_index tests/unit/test_names tests/unit/test_pace \
	tests/unit/test_packed tests/unit/test_text tests/unit/test_threads
check_PROGRAMS = $(UNIT_TESTS) tests/fuzz/replay
tests_unit_test_classes_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_cursor_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_index_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_names_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_pace_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_packed_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_text_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_threads_LDADD = $(LDADD) $(CMOCKA_LIBS)

tests_fuzz_replay_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/fuzz_reply.c tests/fuzz/fuzz_stream.c tests/fuzz/replay.c

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/fuzz_reply.c tests/fuzz/fuzz_stream.c
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

sources: $(BUILT_SOURCES)

# gcov's own allocations and files would fail in the tests that are left out. Threads that run on at an exit leave
# negative counts of branches, which gcovr cannot parse and we do not use.
coverage:
	$(MKDIR_P) coverage && cd coverage && $(abs_top_srcdir)/configure --quiet \
		CFLAGS='-O0 -g --coverage -fprofile-update=atomic' && find . -name '*.gcda' -delete && \
		PYTEST_ADDOPTS='-m "not starves"' $(MAKE) check
	cd coverage && gcovr --root $(realpath $(srcdir)) --filter $(realpath $(srcdir))/src/ --exclude '.*/src/ui/' \
		--gcov-ignore-parse-errors --fail-under-line 90 src

FUZZ_SECONDS = 1200
FUZZ_JOBS = $$(nproc)
fuzz: all
	$(srcdir)/tests/fuzz/run.sh $(srcdir) $(FUZZ_SECONDS) $(FUZZ_JOBS) $(FUZZ_PARSERS)

SANITIZE_ADDRESS = -DTHOROUGH -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
check-address:
	$(MKDIR_P) sanitized && cd sanitized && \
		$(abs_top_srcdir)/configure --quiet --enable-werror CFLAGS='-O1 -g1 $(SANITIZE_ADDRESS)' && \
		LSAN_OPTIONS=suppressions=$(abs_top_srcdir)/tests/leaks.supp:print_suppressions=0 \
		ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 $(MAKE) check

# The viewer quits without waiting for its jobs, so their threads are never joined.
check-threads:
	$(MKDIR_P) races && cd races && $(abs_top_srcdir)/configure --quiet CFLAGS='-O1 -g1 -fsanitize=thread' && \
		TSAN_OPTIONS=halt_on_error=1:report_thread_leaks=0 $(MAKE) check

check-local: xpview $(check_PROGRAMS)
	@status=0; for test in $(UNIT_TESTS); do ./$$test || status=1; done; \
	XPVIEW=$(abs_builddir)/xpview $(PYTEST) -q -n 3 -p no:cacheprovider $(srcdir)/tests && exit $$status

# The KEYS section comes from the program's own key tables.
man1_MANS = doc/xpview.1
CLEANFILES += doc/xpview.1
doc/xpview.1: doc/xpview.1.in xpview$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) doc && ./xpview --keys >doc/keys.tmp && \
	sed -e '/^@KEYS@$$/{r doc/keys.tmp' -e 'd;}' $(srcdir)/doc/xpview.1.in >$@ && rm doc/keys.tmp

bench/venv/bin/xprof-rs:
	python3 -m venv bench/venv && bench/venv/bin/pip install --quiet xprof-rs==0.1.3 pyte

bench: all bench/venv/bin/xprof-rs
	bench/venv/bin/python $(srcdir)/tests/bench/bench.py ./xpview bench/run $(BENCH_FLAGS)

oracle/installed:
	python3 -m venv oracle && oracle/bin/pip install --quiet jax && touch $@

compare-costs: all oracle/installed
	oracle/bin/python $(srcdir)/tests/oracle/compare_costs.py ./xpview

oracle/installed-torch: oracle/installed
	oracle/bin/pip install --quiet torch && touch $@

compare-what-if: all oracle/installed-torch
	rm -rf oracle/changed
	oracle/bin/python $(srcdir)/tests/oracle/record_changed_jax.py oracle/changed/jax
	oracle/bin/python $(srcdir)/tests/oracle/record_changed_torch.py oracle/changed/torch
	oracle/bin/python $(srcdir)/tests/oracle/compare_what_if.py ./xpview oracle/changed

screenshots: all
	/usr/bin/python3 -B $(srcdir)/doc/animate.py ./xpview $(srcdir)/doc/demo.gif

.PHONY: check-address check-threads coverage sources fuzz bench compare-costs compare-what-if screenshots

EXTRA_DIST = $(PROTOS) CONTRIBUTING.md LICENSE NEWS bootstrap pytest.ini ruff.toml

include packaging/rules.am
