#include "compat/answer.hpp"
#include "core/change.hpp"
#include "core/python.hpp"
#include "diagnose/compatibility.hpp"
#include "report/page.hpp"

namespace cudasmoke::compat {
namespace {

using report::Page;
using report::Tone;

void put_outcome(Page& page, Outcome outcome) {
  constexpr std::array<std::pair<const char*, Tone>, 3> marks{
      {{"fits", Tone::good}, {"unknown", Tone::caution}, {"does not fit", Tone::bad}}};
  const auto& [mark, tone] = marks.at(static_cast<std::size_t>(outcome));
  page.put(mark, tone);
}

void put_row(Page& page, std::string_view label, const std::string& text) {
  if (!text.empty()) page.paragraph(fmt::format("  {:<10}", label), text);
}

/// Commands are never wrapped, so that they can be pasted.
void put_command(Page& page, std::string_view label, const std::string& command) {
  page.line("  {:<10}{}", label, command);
}

std::string libraries_of(const Wheel& wheel) {
  return fmt::format("CUDA {} and cuDNN {}", wheel.cuda.text(), wheel.cudnn.text());
}

void put_fit(Page& page, const Offer& offer) {
  for (const auto& misfit : offer.fit.misfits) put_row(page, "why not", misfit);
  for (const auto& doubt : offer.fit.doubts) put_row(page, "doubt", doubt);
  if (offer.fit.misfits.empty()) put_row(page, "assumed", join(offer.fit.assumptions, "; "));
}

void put_wheel(Page& page, const Entry& entry, const Offer& offer, bool judged) {
  const auto& wheel = *offer.wheel;
  const bool system = wheel.supply == Supply::system;
  page.gap();
  page.put(wheel.name, Tone::strong).put(", for " + libraries_of(wheel));
  if (judged) put_outcome(page.put(": "), offer.fit.outcome());
  page.end_line();
  put_row(page, "libraries",
          system ? fmt::format("the system's: {}, and {}", accepted_text("CUDA", wheel.system_cuda),
                               accepted_text("cuDNN", wheel.system_cudnn))
                 : "its own: no toolkit is needed");
  put_row(page, "driver", diagnose::driver_floor(wheel.cuda).text() + " or newer");
  put_row(page, "GPUs", join(wheel.gpus, " "));
  if (entry.release->compiler.empty()) {
    put_row(page, "compiler",
            fmt::format("GCC {} or older, for CUDA code built against it",
                        diagnose::newest_gcc(wheel.cuda)));
  }
  put_command(page, "install", offer.install);
  put_row(page, "note", wheel.note);
  if (judged) put_fit(page, offer);
}

void put_alternatives(Page& page, const Section& section) {
  if (section.alternatives.empty()) return;
  Strings labels;
  for (const auto& entry : section.alternatives) labels.push_back(entry.label);
  page.gap();
  page.paragraph("", fmt::format("{} has wheels that fit: {}. The newest:",
                                 title_of(section.project->name), listed(labels)));
  const auto& offer = section.alternatives.front().best();
  put_command(page, "install", offer.install);
  put_fit(page, offer);
}

void put_source_build(Page& page, const Section& section) {
  if (!section.source_build) return;
  const auto& build = *section.source_build;
  const auto title = title_of(section.project->name) + " " + build.release.text();
  page.gap();
  if (!build.obstacles.empty()) {
    page.line("No source build of {} is offered:", title);
    for (const auto& obstacle : build.obstacles) put_row(page, "why not", obstacle);
    return;
  }
  page.put(fmt::format("Build {} from source, for CUDA {} and cuDNN {}", title, build.cuda.text(),
                       build.cudnn.text()),
           Tone::strong)
      .end_line();
  put_row(page, "tools", join(build.tools, "; "));
  for (const auto& note : build.notes) put_row(page, "note", note);
  page.gap();
  for (const auto& [name, value] : build.variables) {
    page.line("    export {}={}", name, shell_word(value));
  }
  for (const auto& command : build.commands) page.line("    {}", command);
}

void put_release(Page& page, const Answer& answer) {
  const auto& section = answer.sections.front();
  const auto title = title_of(section.project->name);
  if (section.entries.empty()) {
    put_outcome(page.put(title + " " + answer.question.typed, Tone::strong).put(": "),
                Outcome::unknown);
    page.line("; {}", section.unknown);
    return;
  }
  const auto& entry = section.entries.front();
  page.put(title + " " + entry.label, Tone::strong);
  if (answer.machine) put_outcome(page.put(": "), section.outcome);
  page.end_line();
  const auto& release = *entry.release;
  put_row(page, "Python", pythons_text(release.pythons));
  put_row(page, "compiler", release.compiler);
  put_row(page, "Bazel", release.bazel);
  put_row(page, "glibc", release.glibc ? release.glibc.text() + " or newer" : "");
  for (const auto& offer : entry.offers) put_wheel(page, entry, offer, answer.machine.has_value());
  if (!answer.machine) {
    page.gap();
    page.line("To see if it fits, describe a machine, or add --device 0 for this one.");
  }
  put_alternatives(page, section);
  put_source_build(page, section);
}

/// One line for each release: the wheel that comes nearest, and why it does not fit.
void put_releases(Page& page, const Section& section) {
  constexpr std::string_view form = "{:<18}{:<7}{:<8}{:<12}{:<18}";
  page.put(fmt::format(form, title_of(section.project->name), "CUDA", "cuDNN", "driver", "Python"),
           Tone::strong)
      .end_line();
  for (const auto& entry : section.entries) {
    const auto& offer = entry.best();
    const auto& wheel = *offer.wheel;
    page.put(fmt::format(form, entry.label, wheel.cuda.text(), wheel.cudnn.text(),
                         diagnose::driver_floor(wheel.cuda).text(),
                         pythons_text(entry.release->pythons)));
    put_outcome(page, offer.fit.outcome());
    if (!offer.fit.misfits.empty()) page.put(": " + offer.fit.misfits.front());
    page.end_line();
  }
}

void put_choice(Page& page, const Section& section, const Entry& entry) {
  const auto& offer = entry.best();
  const auto title = title_of(section.project->name);
  page.gap();
  if (offer.fit.outcome() == Outcome::misfit) {
    page.put(title, Tone::strong).put(": ").put("no wheel fits", Tone::bad).end_line();
    put_row(page, "nearest",
            fmt::format("{}, which {}", entry.label, join(offer.fit.misfits, "; ")));
    return;
  }
  page.put(title + " " + entry.label, Tone::strong);
  page.put(fmt::format(", for {} ({}): ", libraries_of(*offer.wheel),
                       offer.wheel->supply == Supply::system ? "the system's" : "its own"));
  put_outcome(page, offer.fit.outcome());
  page.end_line();
  put_command(page, "install", offer.install);
  put_row(page, "note", offer.wheel->note);
  put_fit(page, offer);
}

}  // namespace

std::string answer_text(const Answer& answer, const report::Style& style) {
  Page page(style);
  if (answer.machine) {
    page.line("{}: {}", answer.machine->examined ? "This machine" : "The machine described",
              machine_text(*answer.machine));
    page.gap();
  }
  for (const auto& section : answer.sections) {
    if (answer.question.version) {
      put_release(page, answer);
    } else if (answer.question.project != nullptr) {
      put_releases(page, section);
      put_choice(page, section, best_of(section.entries));
      put_source_build(page, section);
    } else {
      for (const auto& entry : section.entries) put_choice(page, section, entry);
      put_source_build(page, section);
    }
    if (!page.verbose()) continue;
    page.gap();
    for (const auto& source : section.project->sources) put_command(page, "source", source);
  }
  return page.text();
}

}  // namespace cudasmoke::compat
