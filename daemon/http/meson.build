daemon_dependencies += [
  dependency('libmicrohttpd', version: '>= 0.9.72'),
  dependency('gnutls', version: '>= 3.6'),
  cc.find_library('deflate', has_headers: 'libdeflate.h'), # Debian 11 has no libdeflate.pc.
]
http_sources = files(
  'accept.c',
  'body_cache.c',
  'connections.c',
  'listeners.c',
  'protocol.c',
  'routes.c',
  'secrets.c',
  'server.c',
  'tls.c',
)
daemon_sources += http_sources
