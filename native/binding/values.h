// Copies between JavaScript values and plain C++ ones.
#pragma once

#include <napi.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "backend/backend.h"
#include "binding/call.h"
#include "core/failure.h"

namespace acclimate {

// What JavaScript holds in place of an engine object. A call copies the pointer, so releasing a handle never
// disturbs work that has been asked for.
struct Handle {
  std::shared_ptr<void> object;
  const std::type_info* type;
};

template <typename T>
Reply reply(std::shared_ptr<T> object) {
  return [object = std::move(object)](Napi::Env env) {
    return Napi::External<Handle>::New(env, new Handle{object, &typeid(T)},
                                       [](Napi::Env, const Handle* handle) { delete handle; });
  };
}

template <typename T>
std::shared_ptr<T> object_of(const Napi::Value& value) {
  const Handle& handle = *value.As<Napi::External<Handle>>().Data();
  require(handle.object && *handle.type == typeid(T), "a live handle of another kind");
  return std::static_pointer_cast<T>(handle.object);
}

inline Reply reply(Reply given) { return given; }

template <typename T>
  requires std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string>
Reply reply(T value) {
  return [value = std::move(value)](Napi::Env env) { return Napi::Value::From(env, value); };
}

// Numbers become a typed array.
template <typename T>
Reply reply(std::vector<T> values) {
  return [values = std::move(values)](Napi::Env env) -> Napi::Value {
    if constexpr (std::is_arithmetic_v<T>) {
      auto array = Napi::TypedArrayOf<T>::New(env, values.size());
      std::ranges::copy(values, array.Data());
      return array;
    } else {
      auto array = Napi::Array::New(env);
      for (const T& value : values) array.Set(array.Length(), reply(value)(env));
      return array;
    }
  };
}

// An object.
class Record {
 public:
  template <typename T>
  Record& operator()(std::string name, T value) {
    fields_.emplace_back(std::move(name), reply(std::move(value)));
    return *this;
  }

  friend Reply reply(Record record) {
    return [fields = std::move(record.fields_)](Napi::Env env) {
      auto object = Napi::Object::New(env);
      for (const auto& [name, field] : fields) object.Set(name, field(env));
      return object;
    };
  }

 private:
  std::vector<std::pair<std::string, Reply>> fields_;
};

// Typed reads of an object's fields. A field of another type throws.
class Fields {
 public:
  explicit Fields(const Napi::Value& value) : object_(value.As<Napi::Object>()) {}

  bool has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  Fields object(const char* name) const { return Fields(object_.Get(name)); }
  double number(const char* name) const { return object_.Get(name).As<Napi::Number>().DoubleValue(); }
  double number(const char* name, double otherwise) const { return has(name) ? number(name) : otherwise; }
  int64_t integer(const char* name) const { return object_.Get(name).As<Napi::Number>().Int64Value(); }
  int small(const char* name, int otherwise = 0) const {
    return has(name) ? static_cast<int>(integer(name)) : otherwise;
  }
  bool flag(const char* name) const { return object_.Get(name).ToBoolean(); }
  std::string text(const char* name) const { return object_.Get(name).As<Napi::String>().Utf8Value(); }

  template <typename T>
  std::vector<T> array(const char* name) const {
    const auto array = object_.Get(name).As<Napi::TypedArrayOf<T>>();
    require(array.ElementSize() == sizeof(T), "a typed array of another kind");
    return {array.Data(), array.Data() + array.ElementLength()};
  }

  // read(value) for each element of a plain array.
  template <typename Read>
  auto list(const char* name, const Read& read) const {
    const auto array = object_.Get(name).As<Napi::Array>();
    std::vector<decltype(read(Napi::Value()))> values;
    values.reserve(array.Length());
    for (uint32_t i = 0; i < array.Length(); ++i) values.push_back(read(array.Get(i)));
    return values;
  }

  std::vector<int64_t> integers(const char* name) const {
    return list(name, [](const Napi::Value& value) { return value.As<Napi::Number>().Int64Value(); });
  }

  // Without one, the device chooses.
  std::optional<Precision> precision() const {
    for (const auto& [spelling, precision] : kPrecisions) {
      if (has("precision") && text("precision") == spelling) return precision;
    }
    return std::nullopt;
  }

  crf::Scheme scheme() const {
    return {
        small("tags"),           array<uint8_t>("opens"), array<uint8_t>("follows"), array<uint8_t>("closes"),
        array<uint8_t>("joins"), array<int32_t>("types")};
  }

  Handle& any_handle(const char* name) const {
    return *object_.Get(name).As<Napi::External<Handle>>().Data();
  }

  template <typename T>
  std::shared_ptr<T> handle(const char* name) const {
    return object_of<T>(object_.Get(name));
  }

  template <typename T>
  std::vector<std::shared_ptr<T>> handles(const char* name) const {
    return list(name, object_of<T>);
  }

  template <typename T>
  std::shared_ptr<T> optional_handle(const char* name) const {
    return has(name) ? handle<T>(name) : nullptr;
  }

  // Without one, a T as its default constructor makes it: a store that is all memory, or a team of one.
  template <typename T>
  std::shared_ptr<T> handle_or_default(const char* name) const {
    return has(name) ? handle<T>(name) : std::make_shared<T>();
  }

 private:
  Napi::Object object_;
};

}  // namespace acclimate
