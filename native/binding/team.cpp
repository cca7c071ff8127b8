#include "team/team.h"

#include "binding/command.h"

namespace acclimate {
namespace {

const Command kJoinTeam("joinTeam", [](const Fields&) { return [] { return Team::join(); }; });

const Command kRankOf("rankOf", [](const Fields& given) {
  return [team = given.handle_or_default<Team>("team")] { return team->rank(); };
});

const Command kStopTeam("stopTeam", [](const Fields& given) {
  return [team = given.handle_or_default<Team>("team")] { team->stop(); };
});

const Command kGather("gather", [](const Fields& given) {
  return [team = given.handle_or_default<Team>("team"), own = given.array<uint8_t>("bytes")] {
    std::vector<std::vector<uint8_t>> parts;
    for (const std::string& part : team->gather({own.begin(), own.end()}))
      parts.emplace_back(part.begin(), part.end());
    return parts;
  };
});

}  // namespace
}  // namespace acclimate
