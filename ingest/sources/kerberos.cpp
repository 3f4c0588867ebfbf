#include "ingest/sources/kerberos.hpp"

#include <array>
#include <chrono>

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/detached_call.hpp"

namespace freshet {
namespace {

constexpr std::chrono::seconds kerberos_wait_max{60};

struct gss_name_release {
  void operator()(gss_name_t name) const {
    OM_uint32 minor = 0;
    gss_release_name(&minor, &name);
  }
};
using owned_gss_name = std::unique_ptr<gss_name_struct, gss_name_release>;

std::string take_gss_buffer(gss_buffer_desc& buffer) {
  std::string bytes(std::string_view(static_cast<const char*>(buffer.value), buffer.length));
  OM_uint32 minor = 0;
  gss_release_buffer(&minor, &buffer);
  return bytes;
}

std::unexpected<error> gss_failure(OM_uint32 major, OM_uint32 minor) {
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                     GSS_C_NO_OID, &more, &text);
  return fail(minor == static_cast<OM_uint32>(KRB5_KDC_UNREACH) ? errc::unavailable : errc::needs_user, "{}",
              take_gss_buffer(text));
}

result<owned_gss_name> import_gss_name(std::string text, gss_OID kind) {
  OM_uint32 minor = 0;
  gss_buffer_desc buffer{.length = text.size(), .value = text.data()};
  gss_name_t name = GSS_C_NO_NAME;
  if (const OM_uint32 major = gss_import_name(&minor, &buffer, kind, &name); GSS_ERROR(major))
    return gss_failure(major, minor);
  return owned_gss_name(name);
}

/// The library keeps the tickets of a keytab in the named memory, and gets new ones after half their life.
result<kerberos_credentials> acquire_gss_credentials(const hadoop_settings& identity, gss_OID mechanism) {
  owned_gss_name name;
  if (!identity.principal.empty()) {
    TRY_SET(name, import_gss_name(identity.principal, GSS_C_NT_USER_NAME));
  }
  const std::string cache = fmt::format("MEMORY:freshet {} {}", identity.principal, identity.keytab);
  std::array<gss_key_value_element_desc, 2> places{
      {{"client_keytab", identity.keytab.c_str()}, {"ccache", cache.c_str()}}};
  const gss_key_value_set_desc store{.count = places.size(), .elements = places.data()};
  gss_OID_set_desc mechanisms{.count = 1, .elements = mechanism};
  OM_uint32 minor = 0;
  OM_uint32 seconds_left = 0;  // Asking for it makes the library get the first ticket now.
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
  const OM_uint32 major =
      gss_acquire_cred_from(&minor, name.get(), GSS_C_INDEFINITE, &mechanisms, GSS_C_INITIATE,
                            identity.keytab.empty() ? nullptr : &store, &credentials, nullptr, &seconds_left);
  if (GSS_ERROR(major))
    return gss_failure(major, minor);
  return kerberos_credentials(credentials, [](gss_cred_id_t held) {
    OM_uint32 ignored = 0;
    gss_release_cred(&ignored, &held);
  });
}

struct kerberos_opening {
  kerberos_credentials credentials;
  std::string token;
};

/// The first step of a handshake, which gets any ticket that is missing.
result<kerberos_opening> open_gss_context(const hadoop_settings& identity, const std::string& target,
                                          gss_OID mechanism) {
  TRY_SET(kerberos_credentials credentials, acquire_gss_credentials(identity, mechanism));
  TRY_SET(const owned_gss_name name, import_gss_name(target, GSS_C_NT_HOSTBASED_SERVICE));
  OM_uint32 minor = 0;
  gss_ctx_id_t context = GSS_C_NO_CONTEXT;
  gss_buffer_desc token{};
  const OM_uint32 major =
      gss_init_sec_context(&minor, credentials.get(), &context, name.get(), mechanism, GSS_C_MUTUAL_FLAG, 0,
                           GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, nullptr, &token, nullptr, nullptr);
  result<kerberos_opening> opening = kerberos_opening{std::move(credentials), take_gss_buffer(token)};
  if (GSS_ERROR(major))
    opening = gss_failure(major, minor);
  gss_delete_sec_context(&minor, &context, GSS_C_NO_BUFFER);
  return opening;
}

/// Kerberos itself goes first even for SPNEGO, which hides why a mechanism failed.
result<kerberos_opening> open_with_kerberos(const hadoop_settings& identity, const std::string& target,
                                            bool spnego) {
  result<kerberos_opening> opening = open_gss_context(identity, target, gss_mech_krb5);
  if (!opening || !spnego)
    return opening;
  std::array<uint8_t, 6> spnego_id{0x2b, 0x06, 0x01, 0x05, 0x05, 0x02};  // 1.3.6.1.5.5.2
  gss_OID_desc mechanism{.length = spnego_id.size(), .elements = spnego_id.data()};
  return open_gss_context(identity, target, &mechanism);
}

/// GSSAPI cannot be interrupted while it waits for a KDC.
result<kerberos_opening> await_kerberos(const hadoop_settings& identity, const std::string& target,
                                        bool spnego, const std::stop_token& stop) {
  TRY_SET(auto opening,
          call_detached<result<kerberos_opening>>(
              kerberos_wait_max, stop, std::bind_front(open_with_kerberos, identity, target, spnego)));
  if (opening)
    return *std::move(opening);
  TRY(unless_reading_stopped(stop));
  return fail(errc::unavailable, "the KDC did not answer in {} s", kerberos_wait_max.count());
}

result<kerberos_opening> kerberos_opening_for(const hadoop_settings& identity, const std::string& service,
                                              const std::string& host, bool spnego,
                                              const std::stop_token& stop) {
  result<kerberos_opening> opening = await_kerberos(identity, service + "@" + host, spnego, stop);
  if (opening || opening.error().code == errc::cancelled)
    return opening;
  return fail(opening.error().code, "Kerberos gave no ticket for {}/{}: {}; {}", excerpt(service),
              excerpt(host), opening.error().message,
              identity.keytab.empty()
                  ? "run kinit for the server, or give it --kerberos-principal and --kerberos-keytab"
                  : "check --kerberos-principal, --kerberos-keytab and krb5.conf");
}

}  // namespace

result<kerberos_credentials> kerberos_credentials_for(const hadoop_settings& identity,
                                                      const std::string& service, const std::string& host,
                                                      const std::stop_token& stop) {
  TRY_SET(kerberos_opening opening, kerberos_opening_for(identity, service, host, false, stop));
  return std::move(opening.credentials);
}

result<std::string> spnego_token(const hadoop_settings& identity, const std::string& host,
                                 const std::stop_token& stop) {
  TRY_SET(kerberos_opening opening, kerberos_opening_for(identity, "HTTP", host, true, stop));
  return std::move(opening.token);
}

}  // namespace freshet
