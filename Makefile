EXTENSION = snowflake
MODULE_big = snowflake
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c)))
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

$(OBJS): $(wildcard src/*.h)

snowflake--0.1.0.sql: $(sort $(wildcard sql/0.1.0/*.sql))
	cat $^ > $@
