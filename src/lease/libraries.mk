# The optional libraries, as targets of the top Makefile.
#
# snowflake_etcd is a library of its own, so that the core needs no libcurl.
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
	$(MAKE) -f $(TOP)/src/lease/etcd/Makefile TOP=$(TOP) VPATH=$(TOP) $(@:-etcd=)
