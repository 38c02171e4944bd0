STORE = zookeeper
PGFILEDESC = "snowflake_zookeeper - snowflake nodes leased from ZooKeeper"

ZOOKEEPER_LIBS ?= -lzookeeper_st
STORE_CFLAGS = $(ZOOKEEPER_CFLAGS) -pthread
SHLIB_LINK = $(ZOOKEEPER_LIBS) -pthread

include $(TOP)/src/lease/library.mk
