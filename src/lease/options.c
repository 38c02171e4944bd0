/*
 * options.c
 *		The settings that every store has, each under its library's name.
 *
 * No setting holds a secret.  PostgreSQL logs the new value of whatever a
 * reload changes, so passwords and private keys are named by file.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/string.h"

#include "base/compat.h"
#include "base/unixtime.h"
#include "lease/options.h"
#include "lease/store.h"

#define MAX_NODES 8192
#define MAX_PASSWORD_LENGTH 1024

/* Nine tenths of the horizon must reach past the next tick of 1s. */
#define MIN_HORIZON 2
#define MAX_HORIZON (7 * SECS_PER_DAY)

Options sf_options = {.horizon = SECS_PER_HOUR};

static bool rejected_any;

char *
options_library(void)
{
	return psprintf("snowflake_%s", sf_store.name);
}

static char *
full_name(const char *name)
{
	return psprintf("%s.%s", options_library(), name);
}

/* Read a node, and the spaces around it. */
static bool
scan_node(char **cursor, int *node)
{
	*cursor += strspn(*cursor, " ");
	if (strspn(*cursor, DIGITS) == 0)
		return false;

	errno = 0;
	*node = strtoint(*cursor, cursor, 10);
	*cursor += strspn(*cursor, " ");
	return errno == 0;
}

static bool
parse_nodes(char *cursor, List **nodes)
{
	*nodes = NIL;
	do
	{
		int first;
		int last;

		if (!scan_node(&cursor, &first))
			return false;
		last = first;
		if (*cursor == '-')
		{
			cursor++;
			if (!scan_node(&cursor, &last))
				return false;
		}
		if (last < first || last - first >= MAX_NODES - list_length(*nodes))
			return false;

		for (int i = 0; i <= last - first; i++)
			*nodes = lappend_int(*nodes, first + i);
	} while (*cursor++ == ',');

	return cursor[-1] == '\0';
}

static bool
reject(void)
{
	rejected_any = true;
	return false;
}

static bool
check_endpoints(char **value, void **extra, GucSource source)
{
	List *endpoints;

	if (sf_store.parse_endpoints(*value, &endpoints))
		return true;

	/* The usual message shows the value, which may hold a password. */
	GUC_check_errmsg("invalid value for parameter \"%s\"",
					 full_name("endpoints"));
	GUC_check_errhint("Write it as in '%s'.", sf_store.example_endpoints);
	return reject();
}

/* Hints give commands with the prefix in them; these need no quoting. */
static bool
check_prefix(char **value, void **extra, GucSource source)
{
	const char *prefix = *value;

	if (strlen(prefix) > MAX_PREFIX_LENGTH || prefix[0] == '\0' ||
		prefix[0] == '-' ||
		prefix[strspn(prefix, ALPHANUMERICS "/._:-")] != '\0')
		GUC_check_errdetail("It takes 1 to %d letters, digits and characters from \"/._:-\", and cannot start with \"-\".",
							MAX_PREFIX_LENGTH);
	else if (sf_store.check_prefix == NULL || sf_store.check_prefix(prefix))
		return true;

	GUC_check_errhint("Write it as in '/snowflake/'.");
	return reject();
}

static bool
check_nodes(char **value, void **extra, GucSource source)
{
	List *nodes;

	if (parse_nodes(*value, &nodes))
		return true;

	GUC_check_errdetail("It takes numbers and ascending ranges, and 1 to %d nodes in all.",
						MAX_NODES);
	GUC_check_errhint("Write it as in '0-15, 32, 64-127'.");
	return reject();
}

static void
define_string(const char *name, const char *description, char **variable,
			  const char *initial, GucStringCheckHook check)
{
	DefineCustomStringVariable(full_name(name), description, NULL, variable,
							   initial, PGC_SIGHUP, 0, check, NULL, NULL);
}

/* A setting that only a superuser may see. */
void
options_define_credential(const char *name, const char *description,
						  char **variable)
{
	DefineCustomStringVariable(full_name(name), description, NULL, variable, "",
							   PGC_SIGHUP, GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
}

void
options_init(void)
{
	define_string("endpoints",
				  "Sets the addresses of the store, which are tried in turn.",
				  &sf_options.endpoints, "", check_endpoints);
	define_string("prefix", "Sets the prefix of this fleet's keys in the store.",
				  &sf_options.prefix, "/snowflake/", check_prefix);
	define_string("nodes", "Sets the nodes that may be leased.",
				  &sf_options.nodes, "0-1023", check_nodes);
	DefineCustomIntVariable(full_name("horizon"),
							"Sets how far ahead a lease reaches.",
							"A server rides out an outage of the store of 90% of this.",
							&sf_options.horizon, SECS_PER_HOUR, MIN_HORIZON,
							MAX_HORIZON, PGC_SIGHUP, GUC_UNIT_S, NULL, NULL,
							NULL);

	options_define_credential("username", "Sets the user in the store.",
							  &sf_options.username);
	options_define_credential("password_file",
							  "Sets the file that holds that user's password.",
							  &sf_options.password_file);
	if (sf_store.define_settings != NULL)
		sf_store.define_settings();
	MarkGUCPrefixReserved(options_library());

	/* PostgreSQL would go on with the default: another fleet's, perhaps. */
	if (rejected_any)
		ereport(FATAL, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("%s has an invalid setting", options_library()),
				errhint("Correct the one that the warning above names."));
}

/* A list of strings, as the store parsed them. */
List *
options_endpoints(void)
{
	List *endpoints;

	(void) sf_store.parse_endpoints(sf_options.endpoints, &endpoints);
	return endpoints;
}

/* A list of integers, never empty. */
List *
options_nodes(void)
{
	List *nodes;

	(void) parse_nodes(sf_options.nodes, &nodes);
	return nodes;
}

int64
options_horizon_ms(void)
{
	return sf_options.horizon * MS_PER_SEC;
}

/* Read at every use, so that a new password needs no reload. */
char *
options_password(void)
{
	/* Room for CR and LF, one byte too many, and the terminator. */
	char *password = palloc0(MAX_PASSWORD_LENGTH + 4);
	int file = open(sf_options.password_file, O_RDONLY | O_NONBLOCK);
	ssize_t length =
		file < 0 ? -1 : read(file, password, MAX_PASSWORD_LENGTH + 3);
	int saved_errno = errno;

	if (file >= 0)
		close(file);
	errno = saved_errno;

	if (length < 0 || pg_strip_crlf(password) > MAX_PASSWORD_LENGTH)
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not read the password for %s", sf_store.title),
				length < 0
					? errdetail("Could not read snowflake_%s.password_file: %m.",
								sf_store.name)
					: errdetail("The password for %s is longer than %d bytes.",
								sf_store.title, MAX_PASSWORD_LENGTH),
				errhint("Set snowflake_%s.password_file to a file that the server can read, and that holds only the password.",
						sf_store.name));
	return password;
}
