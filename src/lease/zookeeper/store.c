/*
 * store.c
 *		ZooKeeper as a store of leases.
 *
 * A key is a persistent znode.  An ephemeral one could not be the lease: it
 * ends with its session, and the next holder needs the last one's range.
 *
 * A member answers reads from its own copy, which may be behind, so a read
 * begins with a sync.  That can still miss a write during a change of leader.
 * The swap that follows then fails, since it reads again after a write of its
 * own, which the whole ensemble has ordered.
 *
 * ZooKeeper makes a write conditional on a version, not a value, and a znode
 * that is deleted and made again goes through the same versions.  So a swap
 * first pins each znode, by giving it an ephemeral child.  It then compares the
 * values, and writes in a transaction that checks the versions and deletes the
 * pins.  A znode cannot be deleted without its children, so if a pin is still
 * there, the version is that of the znode that was compared.
 */
#include "postgres.h"

#include "common/string.h"
#include "lib/stringinfo.h"
#include "utils/guc.h"

#include "lease/options.h"
#include "lease/store.h"
#include "lease/zookeeper/address.h"
#include "lease/zookeeper/session.h"

#define ANY_VERSION (-1)

/* A znode that must not change during a swap. */
typedef struct Pin
{
	const KeyValue *expected;
	Reply *child;
	Reply *znode;
} Pin;

static bool
check_prefix(const char *prefix)
{
	if (address_is_path(psprintf("%sfloor", prefix)))
		return true;
	GUC_check_errdetail(
		"It must start with \"/\", and cannot hold \"//\", \"/./\" or \"/../\".");
	return false;
}

static char *
parent_of(const char *key)
{
	return pnstrdup(key, strrchr(key, '/') - key);
}

static void
read_in_session(const char *first, const char *second)
{
	Reply *directory;
	ListCell *cell;

	session_sync(first);
	session_get(first);
	if (!pg_str_endswith(second, "/"))
		session_get(second);
	else
	{
		directory = session_list(parent_of(second));
		if (!session_wait())
			return;
		foreach(cell, directory->children)
			session_get(lfirst(cell));
	}
	(void) session_wait();
}

static void
read_keys(Attempt *attempt, const char *first, const char *second)
{
	PG_TRY();
	{
		if (session_open(attempt))
			read_in_session(first, second);
	}
	PG_FINALLY();
	{
		session_close();
	}
	PG_END_TRY();
}

static Pin
start_pin(const KeyValue *expected)
{
	char *child = psprintf("%s/pin-%llx", expected->key,
						   (unsigned long long) session_id());
	Pin pin = {.expected = expected};

	/* In this order, or the pin could be on a later znode than was read. */
	pin.child = session_create(child, ZOO_EPHEMERAL);
	pin.znode = session_get(expected->key);
	return pin;
}

/* True of a Pin that was never started. */
static bool
pin_holds(const Pin *pin)
{
	return pin->expected == NULL ||
		   (pin->child->code == ZOK && pin->znode->code == ZOK &&
			strcmp(pin->znode->value, pin->expected->value) == 0);
}

static bool
swap_in_session(const KeyValue *guard, const KeyValue *old, const char *value)
{
	int length = (int) strlen(value);
	Pin guard_pin = {0};
	Pin old_pin = {0};
	zoo_op_t ops[4];
	int count = 0;
	Reply *reply;

	if (guard != NULL)
		guard_pin = start_pin(guard);
	if (old->value != NULL)
		old_pin = start_pin(old);
	else
		session_create(parent_of(old->key), ZOO_PERSISTENT);
	if (!session_wait() || !pin_holds(&guard_pin) || !pin_holds(&old_pin))
		return false;

	if (guard_pin.expected != NULL)
	{
		zoo_delete_op_init(&ops[count++], guard_pin.child->path, ANY_VERSION);
		zoo_check_op_init(&ops[count++], guard_pin.expected->key,
						  guard_pin.znode->version);
	}
	if (old_pin.expected != NULL)
	{
		zoo_delete_op_init(&ops[count++], old_pin.child->path, ANY_VERSION);
		zoo_set_op_init(&ops[count++], old->key, value, length,
						old_pin.znode->version, NULL);
	}
	else
		zoo_create_op_init(&ops[count++], old->key, value, length,
						   session_acl(), ZOO_PERSISTENT, NULL, 0);

	reply = session_multi(old->key, ops, count);
	return session_wait() && reply->code == ZOK;
}

static bool
swap_value(Attempt *attempt, const KeyValue *guard, const KeyValue *old,
		   const char *value)
{
	volatile bool swapped = false;

	PG_TRY();
	{
		swapped = session_open(attempt) && swap_in_session(guard, old, value);
	}
	PG_FINALLY();
	{
		session_close();
	}
	PG_END_TRY();
	return swapped;
}

/* A hint's path starts above the chroot, or it could be another fleet's. */
static char *
full_path(const char *key)
{
	return psprintf("%s%s", address_chroot(sf_options.endpoints), key);
}

static char *
put_command(const KeyValue *old, const char *value)
{
	const char *key = full_path(old->key);
	StringInfoData commands;

	if (old->value != NULL)
		return psprintf("zkCli.sh set %s %s", key, value);

	/* A znode needs its ancestors.  To create one that exists does no harm. */
	initStringInfo(&commands);
	for (const char *slash = key; (slash = strchr(slash + 1, '/')) != NULL;)
		appendStringInfo(&commands, "zkCli.sh create %.*s; ",
						 (int) (slash - key), key);
	appendStringInfo(&commands, "zkCli.sh create %s %s", key, value);
	return commands.data;
}

static char *
delete_command(const char *key)
{
	return psprintf("zkCli.sh deleteall %s", full_path(key));
}

static char *
list_command(const char *directory, const char *key)
{
	return psprintf("zkCli.sh ls %s; zkCli.sh get %s",
					full_path(parent_of(directory)), full_path(key));
}

const Store sf_store = {
	.name = "zookeeper",
	.title = "ZooKeeper",
	.example_endpoints = "zk1:2181,zk2:2181",
	.parse_endpoints = address_parse_endpoints,
	.check_prefix = check_prefix,
	.read = read_keys,
	.swap = swap_value,
	.put_command = put_command,
	.delete_command = delete_command,
	.list_command = list_command,
};
