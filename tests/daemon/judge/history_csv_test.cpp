#include "fetchers/formats/history/history_csv.h"

#include <fmt/core.h>

#include "fetchers/formats/history/csv.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// "run:test=status/seconds" for each row, in the order of the runs.
std::string rows_read_from(const std::string& text) {
  formats::HistoryCsv csv(text, "h.csv", {});
  std::string rows;
  while (const std::optional<Run> run = csv.next()) {
    for (const Case& record : run->report.targets.at(0).cases) {
      rows += fmt::format("{}:{}={}/{} ", run->id, record.name, to_string(record.status), record.seconds.value_or(-1));
    }
  }
  return rows;
}

}  // namespace

TEST_CASE("a history reads the same as spreadsheets save it") {
  for (const std::string text :
       {"run,test,status,seconds\n9,a,passed,1234.5\n10,a,failed,\n",
        "\xEF\xBB\xBFSeconds,Status,Test,Run,Owner\r\n\"1,234.5\",PASS,a,9,x\r\nN/A,Fail,a,10,y\r\n,,,,\r\n",
        "sep=;\nNightly \"results\n\nrun;test;status;seconds\n10;a;failed;\n9;a;passed;1.234,5",
        "run\ttest\tstatus\tseconds\r9\t a \tpassed\t20m 34.5s\rrun\ttest\tstatus\tseconds\r10\ta\terror\t-\r"}) {
    CHECK(rows_read_from(text) == "9:a=passed/1234.5 10:a=failed/-1 ");
  }
}

TEST_CASE("runs follow their times, else their numbers, else their first appearance") {
  CHECK(rows_read_from("run,test,status,time\n1,a,pass,2026-02-01\n2,a,pass,2026/01/01 10:00\n").starts_with("2:"));
  CHECK(rows_read_from("run,test,status\nz,a,pass\ny,a,pass\nz,b,skip\n") ==
        "z:a=passed/-1 z:b=skipped/-1 y:a=passed/-1 ");
}

TEST_CASE("rows that start alike may still be of other runs, quoted, or without a result") {
  CHECK(rows_read_from("run,test,status\n1,a,pass\n1,,\n1,\"b\n1,c\",pass\n1,d,pass\r12,a,fail\n1,e,pass\n") ==
        "1:a=passed/-1 1:b\n1,c=passed/-1 1:d=passed/-1 1:e=passed/-1 12:a=failed/-1 ");
  CHECK(rows_read_from("test,run,status\n\"a,b,c\",1,pass\n\"a,b,c\",2,fail\na,2,pass\na,1,pass\n") ==
        "1:a,b,c=passed/-1 1:a=passed/-1 2:a,b,c=failed/-1 2:a=passed/-1 ");
  CHECK(
      rows_read_from("run,test,status,time\n1,a,pass,\n1,b,pass,2026-02-01\n2,a,pass,2026-01-01\n").starts_with("2:"));
}

TEST_CASE("a run that is read into the memory of another keeps nothing of it") {
  const std::string text =
      "run,target,test,status,seconds,shard,cached,message\n1,a,x,fail,2,3,true,refused\n1,a,y,pass,,,,\n1,b,z,pass,,,,"
      "\n"
      "2,b,z,pass,,,,\n2,a,,fail,,,,\n2,c,x,pass,,,,\n";
  formats::HistoryCsv fresh(text, "h.csv", {});
  formats::HistoryCsv reusing(text, "h.csv", {});
  fresh.next();
  const std::vector<Target> expected = fresh.next().value().report.targets;
  CHECK(reusing.next(reusing.next().value().report.targets).value().report.targets == expected);
}

TEST_CASE("one row that says a run is incomplete speaks for the run") {
  formats::HistoryCsv csv("run,target,test,status,complete\n1,a,x,pass,no\n1,b,y,pass,\n1,b,,fail,\n", "h.csv", {});
  const Run run = csv.next().value();
  CHECK(run.selective);
  CHECK_FALSE(run.report.targets.at(1).complete);
  CHECK(run.report.targets.at(1).stated_status == Status::failed);
}

TEST_CASE("a bad history is refused with its line and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "h.csv: the file is empty"},
      {"run,name,status\n1,a,pass\n", "no header names the columns"},
      {"run,test,status\n", "no rows"},
      {"run,test,status,seconds\n1,a,pass,1\n2,a,pass,slow\n", "h.csv:3: seconds is 'slow', which is not a number"},
      {"run,test,status,seconds\n1,a,pass,1,5\n", "h.csv:2: the row has 5 cells"},
      {"run,test,status\n1,a,pass\n1,b,c,pass\n1,d,pass\n", "h.csv:3: the row has 4 cells"},
      {"run,test,status,time\n1,a,pass,01/02/2026\n", "h.csv:2: time is '01/02/2026'"},
      {"run,test,status\n1,\"a,pass\n", "h.csv:2: a quote is never closed"},
      {"run,test,status\n1,a,pass\n1,b", "h.csv:3: the file ends in the middle of a row"},
      {"run,test,status\n,a,pass\n", "h.csv:2: the row names no run"}};
  for (const auto& each : cases) {
    CHECK_CONTAINS(error_of([&] { rows_read_from(each.first); }), each.second);
  }
}

TEST_CASE("an exported cell is never a formula") {
  CHECK(formats::csv_cell("=cmd|calc") == "'=cmd|calc");
  CHECK(formats::csv_cell("@a,b") == "\"'@a,b\"");
  CHECK(formats::csv_cell("'quoted'") == "'quoted'");
}

}  // namespace regressbot::testing
