#include "team/team.h"

#include "binding/commands.h"
#include "binding/values.h"
#include "team/courier.h"

namespace acclimate::commands {

Work join_team(const Napi::Object&) {
  return [] { return handle_reply(Team::join()); };
}

Work rank_of(const Napi::Object& arguments) {
  return [team = Fields(arguments).handle<Team>("team")] { return number_reply(team->rank()); };
}

Work gather(const Napi::Object& arguments) {
  const Fields fields(arguments);
  return [team = fields.handle<Team>("team"), own = fields.array<uint8_t>("bytes")]() -> Reply {
    return [parts = team->gather({own.begin(), own.end()})](Napi::Env env) {
      Napi::Array all = Napi::Array::New(env);
      for (const std::string& part : parts) {
        all.Set(all.Length(), Napi::Buffer<char>::Copy(env, part.data(), part.size()));
      }
      return all;
    };
  };
}

Work stop_team(const Napi::Object& arguments) {
  return [team = Fields(arguments).handle<Team>("team")] {
    team->stop();
    return nothing();
  };
}

void leave_job(const Napi::CallbackInfo& info) { Courier::instance().leave(info[0].ToBoolean()); }

}  // namespace acclimate::commands
