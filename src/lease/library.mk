# Builds the library of one store.  That store's Makefile sets STORE and
# includes this; the top Makefile runs it, since PGXS builds one library at a time.
MODULE_big = snowflake_$(STORE)
OBJS = $(patsubst $(TOP)/%.c,%.o,$(sort $(wildcard $(TOP)/src/lease/*.c $(TOP)/src/lease/$(STORE)/*.c)))
override PG_CPPFLAGS += -I$(TOP)/src $(STORE_CFLAGS)

# No JIT bitcode: there are no SQL functions to inline.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Before 16 every symbol is exported, and another library could supply ours.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

$(OBJS): $(wildcard $(TOP)/src/*/*.h $(TOP)/src/lease/$(STORE)/*.h) | object-directories

.PHONY: object-directories
object-directories:
	@mkdir -p $(sort $(dir $(OBJS)))
