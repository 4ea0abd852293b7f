#pragma once

// Finds the causes of a failure by changing the function until it gives the results that failed.

#include "judge/causes/causes.hpp"
#include "judge/function/evidence.hpp"

namespace samebits::judging {

class Search {
 public:
  explicit Search(const Hearing& hearing) : evidence_(hearing) {}

  [[nodiscard]] Evidence& evidence() { return evidence_; }
  [[nodiscard]] const Function& function() const { return evidence_.function(); }
  /// The live nodes for which `test(node)` holds.
  [[nodiscard]] std::vector<int> nodes(const std::function<bool(int)>& test) const;

  /// Whether more is worth trying. A large function's search ends with its first explanation.
  [[nodiscard]] bool goes_on(double runs = 1) const;

  /// Keeps the cause if the changed function fits. It returns that function's results, or none if
  /// the search is over.
  Evidence::Guess attempt(Cause cause, const std::string& detail, const Mutation& mutation);

  /// `freedom` is how many numbers were chosen to make the guess fit.
  void consider(Cause cause, const std::string& detail, const Evidence::Guess& guess,
                double freedom = 0);

  /// Keeps the cause as a likely one, if the guess accounts for a part of each error.
  void consider_in_part(Cause cause, const std::string& detail, const Evidence::Guess& guess);

  /// Whether a change has given the results.
  [[nodiscard]] bool has_replay() const;

  /// Looks for the factor by which a node's value is off. `detail` takes that factor.
  void attempt_factor(Cause cause, const std::function<std::string(double)>& detail,
                      const std::vector<int>& nodes);

  /// The best first.
  [[nodiscard]] std::vector<Explanation> explanations() const;

 private:
  struct Found {
    Explanation explanation;
    double loss;
  };

  Evidence evidence_;
  std::vector<Found> found_;
};

/// Gives these nodes the value `change(node, value, operands)`.
using Change = std::function<Value(int node, const Value& value, const Values& operands)>;
Mutation changing(std::vector<int> nodes, Change change);

// Each of these tries a family of faults.

void search_outputs(Search& search);
void search_masks(Search& search);
void search_padding(Search& search);
void search_tails(Search& search);
void search_each_block(Search& search);
void search_blocks(Search& search);
void search_rescaling(Search& search);
void search_axes(Search& search);
void search_formulas(Search& search);
void search_skipped_steps(Search& search);
void search_constants(Search& search);
void search_scaled_sums(Search& search);
void search_narrow_factors(Search& search);
void search_narrow_values(Search& search);
void search_narrow_sums(Search& search);

/// A declaration with which the failure passes, though not by so much that anything would.
struct Excuse {
  Explanation explanation;
  /// As a user would spell it, or empty if there is none to make.
  std::string declaration;
};

std::optional<Excuse> find_excuse(Search& search);

/// Runs all the searches, the likeliest and cheapest first.
void search_all(Search& search);

}  // namespace samebits::judging
