EXTENSION = snowflake
MODULE_big = snowflake
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PG_CPPFLAGS = -Isrc
PGFILEDESC = "snowflake - unique, time-ordered 64-bit IDs"

# The install script is the files of sql/0.1.0 in order.  Later versions are
# reached from it by upgrade scripts.
DATA_built = snowflake--0.1.0.sql
DATA = $(wildcard sql/snowflake--*--*.sql)

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=snowflake

# No JIT bitcode: an inlined function could not reach our hidden symbols.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Before 16 every symbol is exported, and another library could supply ours.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

$(OBJS): $(wildcard src/*/*.h)

snowflake--0.1.0.sql: $(sort $(wildcard sql/0.1.0/*.sql))
	cat $^ > $@

# snowflake_etcd is a library of its own, so that this one needs no libcurl.
# It is built if libcurl's headers are found; with_etcd=yes or no decides.
ifndef with_etcd
with_etcd := $(shell $(CC) $(CPPFLAGS) $(CURL_CFLAGS) -E -include curl/curl.h \
	-x c /dev/null >/dev/null 2>&1 && echo yes || echo no)
endif

ifeq ($(with_etcd),yes)
all: all-etcd
install: install-etcd
else ifneq ($(with_etcd),no)
$(error with_etcd must be yes or no)
endif
clean: clean-etcd
uninstall: uninstall-etcd
install-etcd: all-etcd

.PHONY: all-etcd install-etcd clean-etcd uninstall-etcd
all-etcd install-etcd clean-etcd uninstall-etcd:
	$(MAKE) -f src/lease/etcd/Makefile $(@:-etcd=)

# The PGXN archive and the Debian packages, both written to dist/.
.PHONY: dist deb
dist deb:
	packaging/$@
