#include "http/secrets.h"

#include <ctype.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <string.h>

#include "base/container.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_PEM_SIZE (1 << 20)
#define MAX_TOKEN_SIZE 4096
#define DIGEST_SIZE 32
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct HttpSecrets {
    unsigned n_references;
    gnutls_certificate_credentials_t credentials;
    bool demands_certificate, demands_token;
    /* Digests have one length, so comparing them does not give away the token's. */
    unsigned char token_digest[DIGEST_SIZE];
};

static void wipep(Buffer *buffer) {
    if (buffer->data)
        explicit_bzero(buffer->data, buffer->length);
    buffer_done(buffer);
}

static int read_secret(const char *key, const char *path, size_t max_size, Buffer *out,
                       Error *error) {
    int r = file_read(path, max_size, out, error);
    if (r == -EACCES)
        return error_set(
            error, r, (Origin){.file = path}, "cannot read this %s: %s; %s", key, strerror(-r),
            remedy_here(
                "let this user read it or, under systemd, pass it with LoadCredential=",
                "set fsGroup in the pod's spec, and give the Secret's volume the mode 0440"));
    return r < 0 ? error_prefix(error, r, NO_ORIGIN, "%s", key) : 0;
}

static gnutls_datum_t datum_of(const Buffer *buffer) {
    return (gnutls_datum_t){(unsigned char *)buffer->data, (unsigned)buffer->length};
}

typedef struct Chain {
    gnutls_x509_crt_t *certificates;
    unsigned length;
} Chain;

static void chain_donep(Chain *chain) {
    for (unsigned i = 0; i < chain->length; i++)
        gnutls_x509_crt_deinit(chain->certificates[i]);
    gnutls_free(chain->certificates);
}

static int read_chain(const char *key, const char *path, Chain *ret, Error *error) {
    CLEANUP(wipe) Buffer text = {0}; /* The file may hold a private key as well. */
    int r = read_secret(key, path, MAX_PEM_SIZE, &text, error);
    if (r < 0)
        return r;
    gnutls_datum_t pem = datum_of(&text);
    Chain chain = {0};
    r = gnutls_x509_crt_list_import2(&chain.certificates, &chain.length, &pem, GNUTLS_X509_FMT_PEM,
                                     0);
    if (r == GNUTLS_E_MEMORY_ERROR)
        return error_out_of_memory(error);
    if (r < 0)
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "this %s holds no certificate, or a damaged one; name a whole file in "
                         "PEM format",
                         key);
    *ret = chain;
    return 0;
}

DEFINE_CLEANUP(struct gnutls_x509_privkey_int, gnutls_x509_privkey_deinit);

static int read_private_key(const char *path, gnutls_x509_privkey_t *ret, Error *error) {
    CLEANUP(wipe) Buffer text = {0};
    int r = read_secret("key_file", path, MAX_PEM_SIZE, &text, error);
    if (r < 0)
        return r;
    CLEANUP(gnutls_x509_privkey_deinit) gnutls_x509_privkey_t key = NULL;
    if (gnutls_x509_privkey_init(&key) < 0)
        return error_out_of_memory(error);
    gnutls_datum_t pem = datum_of(&text);
    if (gnutls_x509_privkey_import(key, &pem, GNUTLS_X509_FMT_PEM) < 0)
        return error_set(error, -EINVAL, (Origin){.file = path}, "this key_file %s",
                         strstr(text.data, "ENCRYPTED")
                             ? "has a passphrase; remove that with 'openssl pkey'"
                             : "holds no private key, or a damaged one; name a whole file in PEM "
                               "format");
    *ret = TAKE(key);
    return 0;
}

static int load_key_pair(HttpSecrets *secrets, const WebConfig *web, Error *error) {
    CLEANUP(chain_done) Chain chain = {0};
    CLEANUP(gnutls_x509_privkey_deinit) gnutls_x509_privkey_t key = NULL;
    int r = read_chain("cert_file", web->cert_file, &chain, error);
    if (r == 0)
        r = read_private_key(web->key_file, &key, error);
    if (r < 0)
        return r;

    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0)
        return error_out_of_memory(error);
    secrets->credentials = credentials;
    r = gnutls_certificate_set_x509_key(credentials, chain.certificates, (int)chain.length, key);
    if (r == GNUTLS_E_MEMORY_ERROR)
        return error_out_of_memory(error);
    if (r < 0)
        return error_set(
            error, -EINVAL, (Origin){.file = web->key_file},
            "cannot use it with the first certificate in %s (%s); name a matching pair",
            web->cert_file, gnutls_strerror(r));
    return 0;
}

static int load_authorities(HttpSecrets *secrets, const char *path, Error *error) {
    CLEANUP(chain_done) Chain authorities = {0};
    int r = read_chain("client_ca_file", path, &authorities, error);
    if (r < 0)
        return r;
    if (gnutls_certificate_set_x509_trust(secrets->credentials, authorities.certificates,
                                          (int)authorities.length) <= 0)
        return error_out_of_memory(error);
    secrets->demands_certificate = true;
    return 0;
}

static bool digest_trimmed(const char *text, size_t length, unsigned char *ret_digest) {
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)text[i]))
            return false;
    return length > 0 && gnutls_hash_fast(GNUTLS_DIG_SHA256, text, length, ret_digest) == 0;
}

static int load_token(HttpSecrets *secrets, const char *path, Error *error) {
    CLEANUP(wipe) Buffer text = {0};
    int r = read_secret("bearer_token_file", path, MAX_TOKEN_SIZE, &text, error);
    if (r < 0)
        return r;
    size_t start = text_starts_with(text.data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (!digest_trimmed(text.data + start, text.length - start, secrets->token_digest))
        return error_set(error, -EINVAL, (Origin){.file = path},
                         "this bearer_token_file is empty or is not one line of text; write a "
                         "token to it, such as the output of 'openssl rand -hex 32'");
    secrets->demands_token = true;
    return 0;
}

int http_secrets_load(const WebConfig *web, HttpSecrets **ret, Error *error) {
    CLEANUP(http_secrets_free) HttpSecrets *secrets = calloc(1, sizeof(*secrets));
    if (!secrets)
        return error_out_of_memory(error);
    secrets->n_references = 1;

    int r = 0;
    if (web->cert_file)
        r = load_key_pair(secrets, web, error);
    if (r == 0 && web->client_ca_file)
        r = load_authorities(secrets, web->client_ca_file, error);
    if (r == 0 && web->bearer_token_file)
        r = load_token(secrets, web->bearer_token_file, error);
    if (r < 0)
        return r;
    *ret = TAKE(secrets);
    return 0;
}

HttpSecrets *http_secrets_ref(HttpSecrets *secrets) {
    secrets->n_references++;
    return secrets;
}

HttpSecrets *http_secrets_free(HttpSecrets *secrets) {
    if (secrets && --secrets->n_references == 0) {
        if (secrets->credentials)
            gnutls_certificate_free_credentials(secrets->credentials);
        explicit_bzero(secrets, sizeof(*secrets));
        free(secrets);
    }
    return NULL;
}

gnutls_certificate_credentials_t http_secrets_credentials(const HttpSecrets *secrets) {
    return secrets->credentials;
}

bool http_secrets_demand_certificate(const HttpSecrets *secrets) {
    return secrets->demands_certificate;
}

bool http_secrets_admit(const HttpSecrets *secrets, const char *authorization) {
    static const char scheme[] = "Bearer ";
    if (!secrets->demands_token)
        return true;
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    const char *token = authorization + strlen(scheme);
    unsigned char digest[DIGEST_SIZE];
    return digest_trimmed(token, strlen(token), digest) &&
           gnutls_memcmp(digest, secrets->token_digest, sizeof(digest)) == 0;
}
