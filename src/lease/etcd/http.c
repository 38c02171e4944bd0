/*
 * http.c
 *		One HTTP request, with libcurl.
 *
 * Each request has a connection of its own.  They are minutes apart, so one
 * that was kept would often be dead, and this way new certificates and DNS
 * records need no reload.
 *
 * Nothing may raise an error while libcurl's handles exist.
 */
#include "postgres.h"

#include <curl/curl.h>
#include <signal.h>

#include "libpq/pqsignal.h"
#include "miscadmin.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "utils/wait_event.h"

#include "lease/etcd/http.h"
#include "lease/etcd/options.h"

/* Enough for the most nodes that a fleet can have, with long data paths. */
#define MAX_REPLY_MB 16
#define MAX_REPLY_SIZE ((size_t) MAX_REPLY_MB * 1024 * 1024)

/* How soon a request notices a shutdown. */
#define POLL_MS 50

typedef struct Transfer
{
	char *reply; /* has room for MAX_REPLY_SIZE */
	size_t length;
	char error[CURL_ERROR_SIZE];
} Transfer;

static size_t
receive(char *data, size_t size, size_t count, void *argument)
{
	Transfer *transfer = argument;
	size_t length = size * count;

	if (length > MAX_REPLY_SIZE - transfer->length)
		return 0;
	memcpy(transfer->reply + transfer->length, data, length);
	transfer->length += length;
	return length;
}

static void
set_file(CURL *easy, CURLoption option, const char *path)
{
	if (path[0] != '\0')
		curl_easy_setopt(easy, option, path);
}

static void
set_options(CURL *easy, const HttpRequest *request, Transfer *transfer)
{
	curl_easy_setopt(easy, CURLOPT_URL, request->url);
	curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long) request->timeout_ms);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);

	/* On a port that it shares with gRPC, etcd takes HTTP/2 to be gRPC. */
	curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long) CURL_HTTP_VERSION_1_1);

	/* The server's environment must not send the password elsewhere. */
	curl_easy_setopt(easy, CURLOPT_PROXY, "");

#if LIBCURL_VERSION_NUM >= 0x075700
	/* Do not wait for a DNS lookup that we have given up on. */
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif

	set_file(easy, CURLOPT_CAINFO, options.ca_file);
	set_file(easy, CURLOPT_SSLCERT, options.cert_file);
	set_file(easy, CURLOPT_SSLKEY, options.key_file);

	/* A CA of one's own replaces the system's, as it does for etcdctl. */
	if (options.ca_file[0] != '\0')
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);

	/* Or OpenSSL would prompt on the terminal for an encrypted key. */
	curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");
}

/* A thread that libcurl starts for DNS must not run our signal handlers. */
static CURLMcode
perform_without_signals(CURLM *multi, int *running)
{
	sigset_t saved;
	CURLMcode code;

	sigprocmask(SIG_BLOCK, &BlockSig, &saved);
	code = curl_multi_perform(multi, running);
	sigprocmask(SIG_SETMASK, &saved, NULL);
	return code;
}

static CURLcode
await_transfer(CURLM *multi, bool interruptible)
{
	int count;

	while (perform_without_signals(multi, &count) == CURLM_OK)
	{
		CURLMsg *done = curl_multi_info_read(multi, &count);

		if (done != NULL)
			return done->data.result;
		if (interruptible && ShutdownRequestPending)
			return CURLE_ABORTED_BY_CALLBACK;

		/* With no socket yet this returns at once, so sleep a little too. */
		curl_multi_wait(multi, NULL, 0, POLL_MS, NULL);
		(void) WaitLatch(MyLatch, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, 1,
						 PG_WAIT_EXTENSION);
	}
	return CURLE_FAILED_INIT;
}

static CURLcode
run_transfer(const HttpRequest *request, Transfer *transfer, long *status)
{
	char *authorization =
		psprintf("Authorization: %s", request->token ? request->token : "");
	CURLM *multi = curl_multi_init();
	CURL *easy = curl_easy_init();
	struct curl_slist *headers =
		curl_slist_append(NULL, "Content-Type: application/json");
	CURLcode code = CURLE_OUT_OF_MEMORY;

	/* libcurl leaves out a header that has no value. */
	if (multi && easy && headers && curl_slist_append(headers, "Expect:") &&
		curl_slist_append(headers, authorization))
	{
		set_options(easy, request, transfer);
		curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
		if (curl_multi_add_handle(multi, easy) == CURLM_OK)
			code = await_transfer(multi, request->interruptible);
		curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, status);
		curl_multi_remove_handle(multi, easy);
	}

	curl_easy_cleanup(easy);
	curl_multi_cleanup(multi);
	curl_slist_free_all(headers);
	return code;
}

HttpReply
http_post(const HttpRequest *request)
{
	static bool initialized;
	Transfer transfer = {.reply = palloc(MAX_REPLY_SIZE)};
	HttpReply reply = {0};
	CURLcode code;

	if (!initialized && curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		elog(ERROR, "could not initialize libcurl");
	initialized = true;

	code = run_transfer(request, &transfer, &reply.status);
	if (code == CURLE_OK)
		reply.body = pnstrdup(transfer.reply, transfer.length);
	else if (code == CURLE_WRITE_ERROR)
		reply = (HttpReply){
			.body = psprintf("the reply is larger than %d MB", MAX_REPLY_MB)};
	else
		reply = (HttpReply){.body = pstrdup(transfer.error[0]
												? transfer.error
												: curl_easy_strerror(code)),
							.timed_out = code == CURLE_OPERATION_TIMEDOUT};

	pfree(transfer.reply);
	return reply;
}
