// Counting holders is not enough: five people may share a first name or a postcode.

#include <fmt/format.h>

#include "privacy/steps.hpp"

namespace ratesynth::privacy {
namespace {

constexpr std::array personal_endings{
    "mail",       "address",    "street",      "phone",     "phonenumber", "zip",
    "zipcode",    "postcode",   "postalcode",  "firstname", "lastname",    "givenname",
    "familyname", "middlename", "surname",     "nickname",  "username",    "customername",
    "birthdate",  "birthday",   "dateofbirth", "password",  "passport",    "iban"};
constexpr std::array personal_names{"ip", "ssn", "dob", "tel", "plz", "pincode", "postal", "login"};
/// These may be an item's title.
constexpr std::array names_of_people{"name", "fullname", "displayname", "realname", "screenname"};

bool is_email_address(std::string_view text) {
  const size_t at = text.find('@');
  return at != text.npos && at > 0 && text.find('.', at) != text.npos &&
         (text.find(' ') == text.npos || text.ends_with('>'));
}

bool is_personal(const ColumnSpec& column, bool is_of_items) {
  if (10 * std::ranges::count_if(column.labels, is_email_address) > std::ssize(column.labels))
    return true;
  std::string name;
  for (const unsigned char letter : column.name) {
    if (std::isalpha(letter) != 0) name += static_cast<char>(std::tolower(letter));
  }
  // Such as has_phone.
  if (name.starts_with("has") && !name.starts_with("hash")) return false;
  return std::ranges::any_of(personal_endings,
                             [&](const char* ending) { return name.ends_with(ending); }) ||
         std::ranges::count(personal_names, name) > 0 ||
         (!is_of_items && std::ranges::count(names_of_people, name) > 0);
}

}  // namespace

void leave_out_personal_columns(Reference& reference, Log& log) {
  const auto leave_out = [&](std::string_view owners, std::vector<ColumnSpec>& specs,
                             Columns& columns) {
    std::erase_if(specs, [&](const ColumnSpec& column) {
      if (!is_personal(column, owners == "items")) return false;
      const std::string message = fmt::format(
          "the {}' column {:?} is left out, as it tells who somebody is", owners, column.name);
      // Only a column of events was asked for by name.
      owners == "events" ? log.warn(message) : log.note(message);
      columns.erase(column.name);
      return true;
    });
  };
  leave_out("events", reference.schema.columns, reference.events.columns);
  leave_out("users", reference.schema.user_columns, reference.user_attributes);
  leave_out("items", reference.schema.item_columns, reference.item_attributes);
}

}  // namespace ratesynth::privacy
