/*
 * options.c
 *		The settings of snowflake_etcd.
 *
 * No setting holds a secret.  PostgreSQL logs the new value of whatever a
 * reload changes, so the password and the private key are named by file.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/string.h"
#include "utils/varlena.h"

#include "base/compat.h"
#include "base/unixtime.h"
#include "lease/etcd/options.h"

#define MAX_ENDPOINTS 16
#define MAX_ENDPOINT_LENGTH 300
#define MAX_NODES 8192
#define MAX_PASSWORD_LENGTH 1024

/* Nine tenths of the horizon must reach past the next tick of 1s. */
#define MIN_HORIZON 2
#define MAX_HORIZON (7 * SECS_PER_DAY)

#define DIGITS "0123456789"
#define ALPHANUMERICS                                                         \
	DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

Options options = {.horizon = SECS_PER_HOUR};

static bool rejected_any;

static bool
consists_of(const char *text, const char *characters)
{
	return text[strspn(text, characters)] == '\0';
}

static bool
is_endpoint(const char *url)
{
	const char *host;
	size_t length;

	if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
		return false;
	host = strchr(url, '/') + 2;
	length = strspn(host, ALPHANUMERICS ".-_:[]");
	return length > 0 && strlen(url) <= MAX_ENDPOINT_LENGTH &&
		   (host[length] == '\0' || strcmp(host + length, "/") == 0);
}

static bool
parse_endpoints(const char *text, List **urls)
{
	ListCell *cell;

	if (!SplitGUCList(pstrdup(text), ',', urls) ||
		list_length(*urls) > MAX_ENDPOINTS)
		return false;

	foreach(cell, *urls)
	{
		char *url = lfirst(cell);

		if (!is_endpoint(url))
			return false;
		if (pg_str_endswith(url, "/"))
			url[strlen(url) - 1] = '\0';
	}
	return true;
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
	List *urls;

	if (parse_endpoints(*value, &urls))
		return true;

	/* The usual message shows the value, which may hold a password. */
	GUC_check_errmsg("invalid value for parameter \"snowflake_etcd.endpoints\"");
	GUC_check_errdetail("It takes up to %d URLs of up to %d characters, with no user, password or path.",
						MAX_ENDPOINTS, MAX_ENDPOINT_LENGTH);
	GUC_check_errhint("Write it as in 'https://etcd1:2379, https://etcd2:2379'.");
	return reject();
}

/* Hints give commands with the prefix in them; these need no quoting. */
static bool
check_prefix(char **value, void **extra, GucSource source)
{
	if (strlen(*value) <= MAX_PREFIX_LENGTH && **value != '\0' &&
		**value != '-' && consists_of(*value, ALPHANUMERICS "/._:-"))
		return true;

	GUC_check_errdetail("It takes 1 to %d letters, digits and characters from \"/._:-\", and cannot start with \"-\".",
						MAX_PREFIX_LENGTH);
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
	DefineCustomStringVariable(name, description, NULL, variable, initial,
							   PGC_SIGHUP, 0, check, NULL, NULL);
}

static void
define_credential(const char *name, const char *description, char **variable)
{
	DefineCustomStringVariable(name, description, NULL, variable, "",
							   PGC_SIGHUP, GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
}

void
options_init(void)
{
	define_string("snowflake_etcd.endpoints",
				  "Sets the URLs of etcd, which are tried in turn.",
				  &options.endpoints, "", check_endpoints);
	define_string("snowflake_etcd.prefix",
				  "Sets the prefix of this fleet's keys in etcd.",
				  &options.prefix, "/snowflake/", check_prefix);
	define_string("snowflake_etcd.nodes", "Sets the nodes that may be leased.",
				  &options.nodes, "0-1023", check_nodes);
	DefineCustomIntVariable("snowflake_etcd.horizon",
							"Sets how far ahead a lease reaches.",
							"A server rides out an outage of etcd of 90% of this.",
							&options.horizon, SECS_PER_HOUR, MIN_HORIZON,
							MAX_HORIZON, PGC_SIGHUP, GUC_UNIT_S, NULL, NULL,
							NULL);

	define_credential("snowflake_etcd.ca_file",
					  "Sets the authorities that vouch for etcd.",
					  &options.ca_file);
	define_credential("snowflake_etcd.cert_file",
					  "Sets the certificate that is shown to etcd.",
					  &options.cert_file);
	define_credential("snowflake_etcd.key_file",
					  "Sets the private key of that certificate.",
					  &options.key_file);
	define_credential("snowflake_etcd.username", "Sets the user in etcd.",
					  &options.username);
	define_credential("snowflake_etcd.password_file",
					  "Sets the file that holds that user's password.",
					  &options.password_file);
	MarkGUCPrefixReserved("snowflake_etcd");

	/* PostgreSQL would go on with the default: another fleet's, perhaps. */
	if (rejected_any)
		ereport(FATAL, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("snowflake_etcd has an invalid setting"),
				errhint("Correct the one that the warning above names."));
}

/* A list of URLs, none with a trailing slash. */
List *
options_endpoints(void)
{
	List *urls;

	(void) parse_endpoints(options.endpoints, &urls);
	return urls;
}

/* A list of integers, never empty. */
List *
options_nodes(void)
{
	List *nodes;

	(void) parse_nodes(options.nodes, &nodes);
	return nodes;
}

int64
options_horizon_ms(void)
{
	return options.horizon * MS_PER_SEC;
}

/* Read at every use, so that a new password needs no reload. */
char *
options_password(void)
{
	/* Room for CR and LF, one byte too many, and the terminator. */
	char *password = palloc0(MAX_PASSWORD_LENGTH + 4);
	int file = open(options.password_file, O_RDONLY | O_NONBLOCK);
	ssize_t length =
		file < 0 ? -1 : read(file, password, MAX_PASSWORD_LENGTH + 3);
	int saved_errno = errno;

	if (file >= 0)
		close(file);
	errno = saved_errno;

	if (length < 0 || pg_strip_crlf(password) > MAX_PASSWORD_LENGTH)
		ereport(ERROR, errcode(ERRCODE_CONFIG_FILE_ERROR),
				errmsg("could not read the password for etcd"),
				length < 0
					? errdetail("Could not read snowflake_etcd.password_file: %m.")
					: errdetail("The password for etcd is longer than %d bytes.",
								MAX_PASSWORD_LENGTH),
				errhint(
					"Set snowflake_etcd.password_file to a file that the server can read, and that holds only the password."));
	return password;
}
