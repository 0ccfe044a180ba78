"""The words for entropy and information."""

from collections.abc import Sequence
from functools import partial

from exactbayes.explain.assumptions import write_assumed
from exactbayes.explain.questions.summaries import outcomes_cut_short, variables_left_out
from exactbayes.explain.questions.writer import Writer
from exactbayes.inference.posterior import Posterior
from exactbayes.model.derivation import Page, comma_list, words
from exactbayes.model.network.variable import Key, Variable, keys, labels, terms_of
from exactbayes.numbers.arithmetic import Number, divide
from exactbayes.numbers.terms import CompoundTerm, Undefined, probability
from exactbayes.queries.entropy import Entropy, MutualInformation, distribution_of, entropy_of


class EntropyWriter(Writer[Entropy]):
    def heading(self) -> str:
        # Translators: The unit of entropy, as a column's heading.
        return words("bits")

    def write(self, page: Page) -> None:
        question = self.question
        page.heading(words("Assumptions"))
        write_assumed(page, question.context.network, question.inferred.tables)
        for row, _ in page.first(question.table.defined):
            _write_entropy(page, self, question.inferred, row, question.variables)


class MutualInformationWriter(Writer[MutualInformation]):
    def heading(self) -> str:
        return words("bits")

    def write(self, page: Page) -> None:
        question = self.question
        for row in page.first(keys(question.given.bare)):
            for source in page.first(question.joints, left_out=variables_left_out):
                value = question.attempt(partial(question.information, source, row))
                if not isinstance(value, Undefined):
                    self._write_source(page, source, row)

    def _write_source(self, page: Page, source: Variable, row: Key) -> None:
        question = self.question
        inferred, groups = question.joints[source], question.groups(source)
        page.heading(words("Assumptions"))
        write_assumed(page, question.context.network, inferred.tables)
        one, other, both = (_write_entropy(page, self, inferred, row, group) for group in groups)
        given = question.given.at(row).terms
        first, second, joint = (probability(terms_of(group), given, "entropy") for group in groups)
        page.heading(self.in_row(words("Mutual information"), row))
        page.say("It is the sum of the two entropies, less their joint entropy.")
        page.equation(
            probability([question.variable.term, source.term], given, "information"),
            CompoundTerm("-", (CompoundTerm("+", (first, second)), joint)),
            CompoundTerm("-", (CompoundTerm("+", (one, other)), both)),
            question.information(source, row),
            result=True,
        )


def _write_entropy(
    page: Page,
    writer: EntropyWriter | MutualInformationWriter,
    inferred: Posterior,
    row: Key,
    variables: Sequence[Variable],
) -> Number:
    """Write a distribution and its entropy, which is returned."""
    distribution = distribution_of(inferred, row, variables)
    entropy = entropy_of(distribution)
    name = probability(terms_of(variables), writer.question.given.at(row).terms, "entropy")
    if page.is_new(name):
        page.heading(
            writer.in_row(words("Entropy of {variables}", variables=comma_list(variables)), row)
        )
        page.say("An outcome of probability p adds p log2(1/p) bits.")
        rows = [(*labels(variables, key), p) for key, p in distribution.items()]
        headings = [*terms_of(variables), words("probability")]
        page.table(headings, rows, outcomes_cut_short, len(variables))
        shares = [
            CompoundTerm("*", (p, CompoundTerm("log2", (divide(1, p),))))
            for p in distribution.values()
        ]
        page.sum(name, shares, entropy, result=True)
    return entropy
