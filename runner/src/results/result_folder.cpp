#include "results/result_folder.hpp"

#include <fmt/format.h>

#include <regex>

#include "stemcrown/io/output/output_file.hpp"

namespace stemcrown {
namespace {

constexpr const char* kFigureFolder = "report-figures";
constexpr const char* kLockFile = ".lock";
constexpr const char* kResultFiles =
    R"(summary\.(json|tree)|report\.html|checkpoint(-marginal)?|draws\.trees)"
    R"(|chain\d+\.(log|trees)(\.draft)?)"
    R"(|(tip-)?ages\.tsv|clades\.tsv|pruned\.tree|tree\.svg|methods\.txt)";

}  // namespace

ResultFolder::ResultFolder(const Request& request, bool can_resume, const std::string& more_files)
    : request_(request), pattern_(kResultFiles + (more_files.empty() ? "" : "|" + more_files)) {
  bool resumes = false;
  request.cluster->on_first([&] {
    if (!std::filesystem::exists(request.out)) return;
    if (!std::filesystem::is_directory(request.out)) {
      throw InputError(fmt::format("{} is a file; --out names a folder", request.out.string()));
    }
    resumes = resumes_ = can_resume && request.resume && exists(*this / kCheckpoint);
    claim();
  });
  resumes_ = request.cluster->any(resumes);
}

void ResultFolder::claim() {
  const std::string name = request_.out.string();
  lock_.emplace(*this / kLockFile);
  const bool busy = lock_->is_busy();
  if (!busy && (resumes_ || request_.overwrite || earlier_results().empty())) return;
  lock_.reset();
  if (busy) {
    throw InputError(name +
                     " is in use by another process; wait, or choose another folder with --out");
  }
  throw InputError(fmt::format(
      "{} holds earlier results{}; choose another folder with --out, or replace them with "
      "--overwrite{}",
      name, request_.resume ? " that this command cannot resume" : "",
      !request_.resume && exists(*this / kCheckpoint) ? ", or go on with --resume" : ""));
}

std::vector<std::filesystem::path> ResultFolder::earlier_results() const {
  const std::regex ours(pattern_);
  std::vector<std::filesystem::path> found;
  for (const auto& entry : std::filesystem::directory_iterator(request_.out)) {
    if (std::regex_match(entry.path().filename().string(), ours)) found.push_back(entry.path());
  }
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(*this / kFigureFolder, absent)) {
    if (entry.path().extension() == ".svg") found.push_back(entry.path());
  }
  return found;
}

void ResultFolder::open(Config& config) {
  request_.cluster->on_first([&] {
    std::error_code error;
    if (std::filesystem::create_directories(request_.out, error); error) {
      throw InputError(fmt::format("cannot create the folder {} ({}); choose another with --out",
                                   request_.out.string(), error.message()));
    }
    if (!lock_) claim();
    if (resumes_) return;
    const std::vector<std::filesystem::path> earlier = earlier_results();
    for (const auto& file : earlier) {
      if (config.context().files().contains(weakly_canonical(file))) {
        throw InputError(file.string() +
                         " is an input, and would be replaced; choose another --out");
      }
    }
    std::filesystem::remove(*this / kCheckpoint);
    for (const auto& file : earlier) std::filesystem::remove(file);
  });
  is_open_ = true;
}

void ResultFolder::write(const std::string& name, std::string_view text) const {
  request_.cluster->on_first([&] { write_atomically(*this / name, text); });
}

void ResultFolder::write(const report::Page& page, const std::vector<std::string>& warnings) const {
  request_.cluster->on_first([&] {
    std::filesystem::create_directory(*this / kFigureFolder);
    for (const auto& [name, svg] : page.figures()) {
      write_atomically(*this / kFigureFolder / (name + ".svg"), svg);
    }
  });
  for (const auto& [name, text] : page.attachments()) write(name, text);
  write("report.html", page.html(warnings));
}

}  // namespace stemcrown
