STORE = etcd
PGFILEDESC = "snowflake_etcd - snowflake nodes leased from etcd"

CURL_LIBS ?= -lcurl
STORE_CFLAGS = $(CURL_CFLAGS)
SHLIB_LINK = $(CURL_LIBS)

include $(TOP)/src/lease/library.mk
