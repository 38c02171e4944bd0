# To build in another directory, run there: make -f /path/to/Makefile
TOP := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
sources = $(patsubst $(TOP)/%,%,$(sort $(wildcard $(addprefix $(TOP)/,$(1)))))

EXTENSION = snowflake
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(TOP)/snowflake.control)
PGFILEDESC = "snowflake - unique, time-ordered 64-bit IDs"

MODULE_big = snowflake
OBJS = $(patsubst %.c,%.o,$(call sources,src/*.c \
	$(patsubst %,src/%/*.c,base generator layout node planner)))
override PG_CPPFLAGS += -I$(TOP)/src

# This version's scripts are built from the current SQL: one installs it, and
# one for each folder in sql/upgrade updates to it.  Older scripts are frozen.
OLD_VERSIONS = $(patsubst sql/upgrade/from_%,%,$(call sources,sql/upgrade/from_*))
UPDATE_SCRIPTS = $(OLD_VERSIONS:%=snowflake--%--$(EXTVERSION).sql)
DATA_built = snowflake--$(EXTVERSION).sql $(UPDATE_SCRIPTS)
DATA = $(filter-out $(DATA_built:%=sql/released/%),$(call sources,sql/released/*))

REGRESS = $(basename $(notdir $(call sources,test/sql/*.sql)))
REGRESS_OPTS = --inputdir=$(TOP)/test --load-extension=snowflake

# No JIT bitcode: the functions are small, and inlining them gains nothing.
override with_llvm = no

# These need neither a compiler nor PostgreSQL's headers.
STANDALONE = dist deb portable

ifneq ($(filter-out $(STANDALONE),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
include $(TOP)/src/lease/libraries.mk
endif

# Before 16 every symbol is exported, and another library could supply ours.
ifeq ($(PORTNAME),linux)
SHLIB_LINK += -Wl,-Bsymbolic
endif

$(OBJS): $(call sources,src/*/*.h) | object-directories

.PHONY: object-directories
object-directories:
	@mkdir -p $(sort $(dir $(OBJS)))

SQL_SOURCES = $(filter-out sql/released/%,\
	$(call sources,sql/build sql/*.sql sql/*/*.sql sql/*/*/*.sql))

snowflake--$(EXTVERSION).sql: $(SQL_SOURCES)
	$(TOP)/sql/build install > $@

$(UPDATE_SCRIPTS): snowflake--%--$(EXTVERSION).sql: $(SQL_SOURCES)
	$(TOP)/sql/build update $* > $@

portable: dist/snowflake-portable.sql

dist/snowflake-portable.sql: $(addprefix $(TOP)/,$(SQL_SOURCES) snowflake.control)
	@mkdir -p $(@D)
	$(TOP)/sql/build portable > $@

.DELETE_ON_ERROR:
.PHONY: $(STANDALONE)

# The PGXN archive and the Debian packages, both written to dist/.
dist deb:
	$(TOP)/packaging/$@
