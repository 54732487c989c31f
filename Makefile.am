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
libxpview_a_SOURCES = \
	src/base/alloc.c src/base/alloc.h src/base/arena.c src/base/arena.h src/base/builder.c src/base/builder.h \
	src/base/error.c src/base/error.h src/base/filter.c src/base/filter.h src/base/idmap.c src/base/idmap.h \
	src/base/intern.c src/base/intern.h src/base/job.c src/base/job.h src/base/limits.c src/base/limits.h \
	src/base/memo.c src/base/memo.h src/base/message.c src/base/message.h src/base/number.h src/base/order.c \
	src/base/order.h src/base/packed.c src/base/packed.h src/base/source.c src/base/source.h src/base/text.c \
	src/base/text.h src/base/units.c src/base/units.h src/base/wire.c src/base/wire.h src/base/wire_out.c \
	src/base/wire_out.h \
	src/model/chips.c src/model/chips.h src/model/event_queue.c src/model/event_queue.h src/model/hlo.c \
	src/model/hlo.h src/model/host.c src/model/host.h src/model/lane.c src/model/lane.h src/model/lane_builder.c \
	src/model/lane_builder.h src/model/op.c src/model/op.h src/model/op_kinds.c src/model/op_kinds.h \
	src/model/op_message.c src/model/op_message.h src/model/records.c src/model/records.h src/model/results.h \
	src/model/scope.c src/model/scope.h src/model/shape.c src/model/shape.h src/model/spans.c src/model/spans.h \
	src/model/tiling.c src/model/tiling.h src/model/track.c src/model/track.h src/model/track_builder.c \
	src/model/track_builder.h src/model/walk.c src/model/walk.h \
	src/load/chrome.c src/load/chrome.h src/load/chrome_event.c src/load/chrome_order.c src/load/chrome_scan.c \
	src/load/chrome_tracks.c src/load/chrome_view.c src/load/find.c src/load/find.h src/load/formats.c \
	src/load/formats.h src/load/hlo_file.c src/load/hlo_file.h src/load/host_files.c src/load/host_files.h \
	src/load/json_message.c src/load/json_message.h src/load/json_scan.c src/load/json_scan.h src/load/kineto.c \
	src/load/kineto.h src/load/kineto_collectives.c src/load/kineto_memory.c src/load/kineto_ops.c \
	src/load/load.c src/load/load.h src/load/saved.c src/load/saved.h src/load/saved_memory.c \
	src/load/saved_op_profile.c src/load/saved_op_stats.c src/load/saved_ops.c src/load/saved_steps.c \
	src/load/saved_tables.c src/load/saved_tf_data.c src/load/sniff.c src/load/sniff.h src/load/sorted_table.c \
	src/load/sorted_table.h src/load/summary_file.c src/load/summary_file.h src/load/tfprof.c src/load/tfprof.h \
	src/load/torch_cost.c src/load/torch_cost.h src/load/trace_proto.c src/load/trace_proto.h \
	src/load/trace_view.c src/load/trace_view.h src/load/xplane.c src/load/xplane.h src/load/xplane_counters.c \
	src/load/xplane_cpu_ops.c src/load/xplane_details.c src/load/xplane_event.h src/load/xplane_labels.c \
	src/load/xplane_line.c src/load/xplane_metadata.c src/load/xplane_metrics.c src/load/xplane_plane.c \
	src/load/xplane_snapshots.c src/load/xplane_stats.c src/load/xplane_tags.c src/load/xplane_variants.c \
	src/load/xspace.c src/load/xspace.h \
	src/analysis/allocators.c src/analysis/allocators.h src/analysis/code_tree.c src/analysis/code_tree.h \
	src/analysis/collective_runs.c src/analysis/collective_runs.h src/analysis/collectives.c \
	src/analysis/collectives.h src/analysis/counters.c src/analysis/counters.h src/analysis/derived.c \
	src/analysis/derived.h src/analysis/device_time.c src/analysis/device_time.h src/analysis/diagnostics.c \
	src/analysis/diagnostics.h src/analysis/diff.c src/analysis/diff.h src/analysis/events.c \
	src/analysis/events.h src/analysis/findings.c src/analysis/findings.h src/analysis/framework_ops.c \
	src/analysis/framework_ops.h src/analysis/functions.c src/analysis/functions.h src/analysis/fusion_cost.c \
	src/analysis/gaps.c src/analysis/gaps.h src/analysis/groups.c src/analysis/groups.h src/analysis/heap.c \
	src/analysis/heap.h src/analysis/heap_replay.c src/analysis/heap_replay.h src/analysis/hlo_cost.c \
	src/analysis/hlo_cost.h src/analysis/hlo_text.c src/analysis/hlo_text.h src/analysis/host_activity.c \
	src/analysis/host_activity.h src/analysis/inferred_steps.c src/analysis/input.c src/analysis/input.h \
	src/analysis/iterator_calls.c src/analysis/iterator_calls.h src/analysis/kernels.c src/analysis/kernels.h \
	src/analysis/links.c src/analysis/links.h src/analysis/listing.c src/analysis/listing.h \
	src/analysis/matcher.c src/analysis/matcher.h src/analysis/matches.c src/analysis/matches.h \
	src/analysis/matmul_cost.c src/analysis/meetings.c src/analysis/meetings.h src/analysis/memory_diff.c \
	src/analysis/memory_diff.h src/analysis/op_facts.c src/analysis/op_facts.h src/analysis/op_meter.c \
	src/analysis/op_meter.h src/analysis/op_pairs.c src/analysis/op_pairs.h src/analysis/op_path.c \
	src/analysis/op_path.h src/analysis/op_spans.c src/analysis/op_spans.h src/analysis/op_spread.c \
	src/analysis/op_spread.h src/analysis/op_table.c src/analysis/op_table.h src/analysis/op_times.c \
	src/analysis/op_times.h src/analysis/op_tree.c src/analysis/op_tree.h src/analysis/overview.c \
	src/analysis/overview.h src/analysis/overview_capture.c src/analysis/overview_ops.c src/analysis/patterns.c \
	src/analysis/patterns.h src/analysis/peaks.c src/analysis/peaks.h src/analysis/program_runs.c \
	src/analysis/program_runs.h src/analysis/programs.c src/analysis/programs.h src/analysis/regions.c \
	src/analysis/regions.h src/analysis/replica_groups.c src/analysis/replica_groups.h src/analysis/request.c \
	src/analysis/request.h src/analysis/roofline.c src/analysis/roofline.h src/analysis/source_lines.c \
	src/analysis/source_lines.h src/analysis/stats.c src/analysis/stats.h src/analysis/step_samples.c \
	src/analysis/step_samples.h src/analysis/step_table.c src/analysis/step_table.h src/analysis/steps.c \
	src/analysis/steps.h src/analysis/stragglers.c src/analysis/stragglers.h src/analysis/summary.c \
	src/analysis/summary.h src/analysis/tf_data.c src/analysis/tf_data.h src/analysis/usage.c \
	src/analysis/usage.h src/analysis/usual_cause.c src/analysis/usual_cause.h \
	src/table/allocator_tables.c src/table/answer_tables.c src/table/code_tables.c src/table/device_tables.c \
	src/table/event_tables.c src/table/heap_tables.c src/table/host_tables.c src/table/op_tables.c \
	src/table/reports.c src/table/reports.h src/table/sort.c src/table/step_tables.c src/table/table.c \
	src/table/table.h src/table/write.c src/table/write.h \
	src/ui/app.c src/ui/app.h src/ui/browse.c src/ui/browse.h src/ui/card.c src/ui/card.h src/ui/draw.c \
	src/ui/draw.h src/ui/frame.c src/ui/global_keys.c src/ui/heap_plot.c src/ui/heap_plot.h src/ui/keys.c \
	src/ui/keys.h src/ui/line_cache.c src/ui/line_cache.h src/ui/list.c src/ui/list.h src/ui/list_draw.c \
	src/ui/list_keys.c src/ui/op_card.c src/ui/op_card.h src/ui/overlay.c src/ui/overlay.h src/ui/pace.c \
	src/ui/pace.h src/ui/pane_allocations.c src/ui/pane_hlo.c src/ui/pane_memory.c src/ui/pane_ops.c \
	src/ui/pane_overview.c src/ui/pane_pod.c src/ui/pane_roofline.c src/ui/pane_source.c src/ui/pane_steps.c \
	src/ui/pane_stragglers.c src/ui/pane_table.c src/ui/pane_table.h src/ui/prompt.c src/ui/prompt.h \
	src/ui/reload.c src/ui/reload.h src/ui/rescue.c src/ui/rescue.h src/ui/roofline_plot.c src/ui/roofline_plot.h \
	src/ui/scope_menu.c src/ui/search.c src/ui/series_plot.c src/ui/series_plot.h src/ui/share.c src/ui/slot.c \
	src/ui/slot.h src/ui/source_file.c src/ui/source_file.h src/ui/step_plot.c src/ui/step_plot.h \
	src/ui/step_scope.c src/ui/terminal.c src/ui/terminal.h src/ui/timeline.c src/ui/timeline.h \
	src/ui/timeline_draw.c src/ui/timeline_gaps.c src/ui/timeline_jumps.c src/ui/timeline_keys.c \
	src/ui/timeline_lane.c src/ui/timeline_panel.c src/ui/timeline_rows.c src/ui/timeline_view.c src/ui/trail.c \
	src/cli/demo.c src/cli/demo.h src/cli/export.c src/cli/export.h src/cli/export_built_xplane.c \
	src/cli/export_chrome.c src/cli/export_op_profile.c src/cli/export_xplane.c src/cli/opening.c \
	src/cli/opening.h src/cli/options.c src/cli/options.h src/cli/printing.c src/cli/printing.h

PROTOS = proto/hlo.proto proto/saved.proto proto/summary.proto proto/trace.proto proto/xplane.proto
BUILT_SOURCES = $(PROTOS:.proto=.pb-c.c) $(PROTOS:.proto=.pb-c.h)
nodist_libxpview_a_SOURCES = $(BUILT_SOURCES) chip_table.c
CLEANFILES = $(nodist_libxpview_a_SOURCES)

chip_table.c: data/chips.awk data/chips.tsv
	$(AM_V_GEN)$(AWK) -f $(srcdir)/data/chips.awk $(srcdir)/data/chips.tsv >$@

proto/%.pb-c.c proto/%.pb-c.h: proto/%.proto
	$(AM_V_GEN)$(MKDIR_P) proto && $(PROTOC_C) --proto_path=$(srcdir)/proto --c_out=proto $<

UNIT_TESTS = tests/unit/test_cursor tests/unit/test_index tests/unit/test_pace tests/unit/test_packed \
	tests/unit/test_text tests/unit/test_threads
check_PROGRAMS = $(UNIT_TESTS) tests/fuzz/replay
tests_unit_test_cursor_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_index_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_pace_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_packed_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_text_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_test_threads_LDADD = $(LDADD) $(CMOCKA_LIBS)

tests_fuzz_replay_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h tests/fuzz/replay.c

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

sources: $(BUILT_SOURCES)

# gcov's own allocations and files would fail in the tests that are left out. Threads that run on at an exit leave
# negative counts of branches, which gcovr cannot parse and we do not use.
coverage:
	$(MKDIR_P) coverage && cd coverage && $(abs_top_srcdir)/configure --quiet \
		CFLAGS='-O0 -g --coverage -fprofile-update=atomic' && find . -name '*.gcda' -delete && \
		PYTEST_ADDOPTS='-k "not each_allocation and not a_full_ and not under_a_cap"' $(MAKE) check
	cd coverage && gcovr --root $(realpath $(srcdir)) --filter $(realpath $(srcdir))/src/ --exclude '.*/src/ui/' \
		--gcov-ignore-parse-errors --fail-under-line 90 src

FUZZ_SECONDS = 1200
FUZZ_JOBS = $$(nproc)
fuzz: all
	$(srcdir)/tests/fuzz/run.sh $(srcdir) $(FUZZ_SECONDS) $(FUZZ_JOBS) $(FUZZ_PARSERS)

SANITIZE_ADDRESS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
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

screenshots: all
	/usr/bin/python3 $(srcdir)/doc/screenshot.py --size 100x28 --across 2 \
		--keys 'SHOT 2 } } } } } j SHOT X 3 p lay Enter * SHOT 4 SHOT 5 * SHOT 6 roo Enter' \
		$(srcdir)/doc/screenshot.png ./xpview --demo

.PHONY: check-address check-threads coverage sources fuzz bench compare-costs screenshots

EXTRA_DIST = $(PROTOS) CONTRIBUTING.md LICENSE bootstrap ruff.toml

include packaging/rules.am
