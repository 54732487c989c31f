# The static program for one architecture, as program/xpview in the current directory.
# Takes ARCH, and the absolute paths ROOT (xpview's source), SOURCES (the libraries'), ZIG and LICENSES.

export CC = $(ZIG) cc -target $(ARCH)-linux-musl
export CXX = $(ZIG) c++ -target $(ARCH)-linux-musl
export CFLAGS = -O2 -g0 -fomit-frame-pointer -ffunction-sections -fdata-sections \
	-ffile-prefix-map=$(SOURCES)/= -ffile-prefix-map=$(ROOT)/=
export CXXFLAGS = $(CFLAGS)
PREFIX = $(CURDIR)/prefix
CROSS = --quiet --host=$(ARCH)-linux-musl --build=$(shell uname -m)-linux-gnu

# The host's terminfo comes first. These are for a host that has none; any other terminal is taken for the first.
TERMINALS = xterm-256color,xterm,tmux-256color,screen-256color,screen,linux,vt100,dumb
TERMINFO_DIRECTORIES = /etc/terminfo:/lib/terminfo:/usr/share/terminfo:/usr/lib/terminfo

# musl gives a thread 128 KiB of stack unless the program asks for more; glibc gives 8 MiB.
LINK = -static -s -Wl,--gc-sections -Wl,-z,stack-size=8388608

OBJECTS = protobuf-c.o merge_sort.o licenses.o
LIBRARIES = ncursesw pcre2-8 jansson snappy nghttp2 sqlite3 brotlidec zstd isal c++

.PHONY: program libraries
# `all` would run the program, to write its manual.
program: program/Makefile
	$(MAKE) -C program sources
	$(MAKE) -C program xpview WARNINGS= EXTRA_xpview_DEPENDENCIES='$(addprefix ../,$(OBJECTS))'

# Left alone, zig turns assertions off, and on Arm fuses multiplies with adds, which changes figures' last digits.
program/Makefile: | libraries
	mkdir -p program && cd program && $(ROOT)/configure $(CROSS) CFLAGS='$(CFLAGS) -UNDEBUG -ffp-contract=off' \
		DEPS_CFLAGS='-isystem $(PREFIX)/include -isystem $(SOURCES)/protobuf-c -DNCURSES_WIDECHAR' LDFLAGS='$(LINK)' \
		DEPS_LIBS='$(addprefix $(CURDIR)/,$(OBJECTS)) -L$(PREFIX)/lib $(LIBRARIES:%=-l%)'

libraries: $(OBJECTS) $(addsuffix /installed,ncurses pcre2 jansson snappy nghttp2 sqlite3 brotli libzstd libisal)

merge_sort.o: $(ROOT)/packaging/merge_sort.c
	$(CC) $(CFLAGS) -D_GNU_SOURCE -I$(ROOT)/src -c -o $@ $<

protobuf-c.o:
	$(CC) $(CFLAGS) -c -o $@ $(SOURCES)/protobuf-c/protobuf-c/protobuf-c.c

# The file gets copied from host to host alone, so it carries the licences itself.
licenses.o: $(LICENSES)
	{ echo .section .licenses && od -An -v -w1 -tu1 $< | sed 's/^/.byte /'; } >licenses.s
	$(CC) -c -o $@ licenses.s

ncurses/installed:
	mkdir -p $(@D) && cd $(@D) && $(SOURCES)/ncurses/configure $(CROSS) --prefix=$(PREFIX) --with-build-cc=cc \
		--enable-widec --enable-overwrite --with-fallbacks=$(TERMINALS) --with-terminfo-dirs=$(TERMINFO_DIRECTORIES) \
		--with-default-terminfo-dir=/usr/share/terminfo --disable-db-install --without-ada --without-cxx \
		--without-debug --without-gpm --without-manpages --without-progs --without-tests >log 2>&1
	$(MAKE) -C $(@D)/include install >>$(@D)/log
	$(MAKE) -C $(@D)/ncurses install >>$(@D)/log
	touch $@

# $(call archive,NAME,HEADERS) installs the objects in the target's directory as libNAME.a, and the headers.
archive = mkdir -p $(PREFIX)/lib $(PREFIX)/include && ar rcs $(PREFIX)/lib/lib$1.a $(@D)/*.o && \
	cp -R $2 $(PREFIX)/include && touch $@

# Each connection stays on one thread, and only reads.
SQLITE_OPTIONS = -DSQLITE_THREADSAFE=2 -DSQLITE_DEFAULT_MEMSTATUS=0 \
	$(addprefix -DSQLITE_OMIT_,DECLTYPE DEPRECATED JSON LOAD_EXTENSION SHARED_CACHE TRACE UTF16)
sqlite3/installed:
	mkdir -p $(@D) && cd $(@D) && CC=cc CXX=c++ CFLAGS= $(SOURCES)/sqlite3/configure --quiet --disable-tcl >log
	$(MAKE) -C $(@D) sqlite3.c >>$(@D)/log
	cd $(@D) && $(CC) $(CFLAGS) $(SQLITE_OPTIONS) -c sqlite3.c
	$(call archive,sqlite3,$(@D)/sqlite3.h)

# Its own build cannot leave out the encoder.
brotli/installed:
	mkdir -p $(@D) && cd $(@D) && $(CC) $(CFLAGS) -I$(SOURCES)/brotli/c/include -c $(SOURCES)/brotli/c/common/*.c \
		$(SOURCES)/brotli/c/dec/*.c
	$(call archive,brotlidec,$(SOURCES)/brotli/c/include/brotli)

ZSTD = $(SOURCES)/libzstd/lib
libzstd/installed:
	mkdir -p $(@D) && cd $(@D) && $(CC) $(CFLAGS) -c $(ZSTD)/common/*.c $(ZSTD)/compress/*.c $(ZSTD)/decompress/*.[cS]
	$(call archive,zstd,$(ZSTD)/zstd.h $(ZSTD)/zstd_errors.h)

# The assembly for Arm is in a dialect that only the GNU assembler takes.
ISAL_ASSEMBLER_x86_64 = nasm
ISAL_ASSEMBLER_aarch64 = aarch64-linux-gnu-gcc -D__ASSEMBLY__
libisal/installed:
	mkdir -p $(@D) $(PREFIX)/lib $(PREFIX)/include/isa-l
	$(MAKE) -C $(SOURCES)/libisal -f Makefile.unx lib units=igzip have_threads= host_cpu=$(ARCH) O=$(CURDIR)/$(@D) \
		lib_name=$(PREFIX)/lib/libisal.a CC='$(CC) $(CFLAGS)' AS='$(ISAL_ASSEMBLER_$(ARCH))' >$(@D)/log
	cp $(SOURCES)/libisal/include/*.h $(PREFIX)/include/isa-l
	touch $@

pcre2_OPTIONS = -DPCRE2_SUPPORT_JIT=ON -DPCRE2_BUILD_PCRE2GREP=OFF -DPCRE2_BUILD_TESTS=OFF
jansson_OPTIONS = -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
snappy_OPTIONS = -DSNAPPY_BUILD_TESTS=OFF -DSNAPPY_BUILD_BENCHMARKS=OFF
nghttp2_OPTIONS = -DENABLE_LIB_ONLY=ON -DENABLE_STATIC_LIB=ON -DENABLE_SHARED_LIB=OFF
# Debian's source has two targets that both write libsnappy.a.
snappy_JOBS = -j1
%/installed:
	cmake -S $(SOURCES)/$* -B $* -Wno-dev --log-level=WARNING -DCMAKE_SYSTEM_NAME=Linux \
		-DCMAKE_SYSTEM_PROCESSOR=$(ARCH) -DCMAKE_AR=$(shell command -v ar) -DCMAKE_RANLIB=$(shell command -v ranlib) \
		-DCMAKE_FIND_ROOT_PATH=$(PREFIX) -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY \
		-DCMAKE_INSTALL_PREFIX=$(PREFIX) -DCMAKE_INSTALL_LIBDIR=lib $($*_OPTIONS)
	$(MAKE) $($*_JOBS) -C $* install >$*/log
	touch $@
