#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/secret.h"

namespace regressbot {

// Digests are raw bytes; pass them to `to_hex` or `to_base64`.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);
std::string random_bytes(size_t count);

// Takes a time that depends neither on where the two differ nor on whether their lengths do.
bool equals_in_constant_time(std::string_view a, std::string_view b);

// XXH3: quick, and the same on every machine and in every release, so it may be stored. Not for secrets.
uint64_t stable_hash(std::string_view bytes, uint64_t seed = 0);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// An RS256 JSON Web Token for these claims. Throws InputError if the key is not an RSA key in PEM form.
std::string sign_jwt(std::string_view claims_json, const Secret& private_key_pem);

}  // namespace regressbot
