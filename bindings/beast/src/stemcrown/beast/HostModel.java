package stemcrown.beast;

import beast.base.core.BEASTInterface;
import beast.base.core.Log;
import beast.base.evolution.branchratemodel.BranchRateModel;
import beast.base.evolution.branchratemodel.UCRelaxedClockModel;
import beast.base.evolution.likelihood.GenericTreeLikelihood;
import beast.base.evolution.tree.Tree;
import beast.base.inference.Operator;
import beast.base.inference.parameter.RealParameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Finds the priors and the clocks of a tree in the user's XML. */
final class HostModel {
    final HostAges hostAges;
    final List<HostClock> clocks = new ArrayList<>();
    private final Tree tree;

    HostModel(Tree tree, List<Operator> operators) {
        this.tree = tree;
        hostAges = new HostAges(tree);
        List<BEASTInterface> givens = hostAges.givens();
        List<String> refusals = new ArrayList<>();
        for (UCRelaxedClockModel model : ModelGraph.users(tree, UCRelaxedClockModel.class).toList()) {
            String refusal = HostClock.refusal(model, operators);
            if (refusal != null) {
                refusals.add(model.getID() + ": " + refusal);
            } else if (clocks.stream().noneMatch(clock -> clock.rates() == model.rateInput.get())) {
                clocks.add(new HostClock(model, operators));
            } else {
                // They share their rates, so both keep their lengths only if neither's mean moves.
                clocks.forEach(clock -> givens.addAll(clock.moved()));
            }
        }
        if (clocks.isEmpty()) {
            throw new IllegalArgumentException("JointDraw needs a UCRelaxedClockModel with real-valued "
                    + "rates on " + tree.getID() + ", as ORC's or Stemcrown's clock in BEAUti gives. "
                    + String.join("; ", refusals));
        }
        clocks.sort(Comparator.comparing(clock -> clock.rates().getIndex())); // For the seed's sake.
        holdSharedParameters(givens);
        Log.info.println("JointDraw: " + clocks.size() + " clocks, " + hostAges.describe());
        for (GenericTreeLikelihood data : ModelGraph.terms(tree, GenericTreeLikelihood.class)) {
            BranchRateModel.Base clock = data.branchRateModelInput.get();
            if (!(clock instanceof UCRelaxedClockModel relaxed) || HostClock.refusal(relaxed, operators) != null) {
                Log.warning("JointDraw cannot keep the branch lengths of " + data.getID()
                        + ", which has another kind of clock. It stays exact, but will gain little.");
            }
        }
    }

    // The reverse proposal must see the same terms, so nothing that those are computed from may move.
    private void holdSharedParameters(List<BEASTInterface> givens) {
        List<RealParameter> moved = clocks.stream().flatMap(clock -> clock.moved().stream()).toList();
        clocks.forEach(clock -> givens.addAll(clock.givens()));
        Set<BEASTInterface> sources = ModelGraph.sources(givens);
        if (sources.contains(tree)
                || clocks.stream().anyMatch(clock -> sources.contains(clock.rates()))) {
            throw new IllegalArgumentException(
                    "JointDraw cannot be used, since a prior's parameters are computed from the tree or its rates");
        }
        for (HostClock clock : clocks) {
            clock.hold(own -> sources.contains(own) || Collections.frequency(moved, own) > 1);
        }
    }
}
