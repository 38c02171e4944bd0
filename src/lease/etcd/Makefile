# Run by the top Makefile, from its directory: PGXS builds one library at a time.
MODULE_big = snowflake_etcd
OBJS = $(patsubst $(TOP)/%.c,%.o,$(sort $(wildcard $(TOP)/src/lease/etcd/*.c)))
PGFILEDESC = "snowflake_etcd - snowflake nodes leased from etcd"

CURL_LIBS ?= -lcurl
override PG_CPPFLAGS += -I$(TOP)/src $(CURL_CFLAGS)
SHLIB_LINK = $(CURL_LIBS)

# No JIT bitcode: there are no SQL functions to inline.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Before 16 every symbol is exported, and another library could supply ours.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

$(OBJS): $(wildcard $(TOP)/src/*/*.h $(TOP)/src/lease/etcd/*.h) | object-directories

.PHONY: object-directories
object-directories:
	@mkdir -p $(sort $(dir $(OBJS)))
