package stemcrown.beast;

import beast.base.core.BEASTInterface;
import beast.base.evolution.speciation.BirthDeathGernhard08Model;
import beast.base.evolution.speciation.CalibratedYuleModel;
import beast.base.evolution.speciation.YuleModel;
import beast.base.evolution.tree.MRCAPrior;
import beast.base.evolution.tree.Node;
import beast.base.evolution.tree.Tree;
import beast.base.evolution.tree.TreeDistribution;
import beast.base.inference.parameter.RealParameter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/**
 * What the user's XML says of a tree's ages, as the kernel takes it. Whatever is missed here only
 * lowers the chance of acceptance, since BEAST evaluates its own posterior.
 */
final class HostAges {
    record Factor(int node, double spread, DoubleUnaryOperator logDensity) {}

    private final Tree tree;
    private final TreeDistribution treePrior; // Null if there is none that we know.
    private final List<MRCAPrior> calibrations;
    private final double[] spreads;

    HostAges(Tree tree) {
        this.tree = tree;
        treePrior = ModelGraph.terms(tree, TreeDistribution.class).stream()
                .filter(prior -> prior instanceof CalibratedBirthDeath || prior instanceof YuleModel
                        || prior instanceof CalibratedYuleModel)
                .findFirst().orElse(null);
        calibrations = ModelGraph.terms(tree, MRCAPrior.class).stream()
                .filter(prior -> prior.distInput.get() != null && !prior.onlyUseTipsInput.get())
                .toList();
        spreads = calibrations.stream()
                .mapToDouble(prior -> ModelGraph.logSpread(prior.distInput.get(), tree.getDate(0))).toArray();
    }

    /** The objects whose values the kernel takes as given. */
    List<BEASTInterface> givens() {
        List<BEASTInterface> found = new ArrayList<>();
        calibrations.forEach(prior -> found.add(prior.distInput.get()));
        if (treePrior != null) {
            treePrior.listActiveBEASTObjects().stream().filter(input -> input != tree).forEach(found::add);
        }
        return found;
    }

    String describe() {
        return (treePrior == null ? "no tree prior that it knows" : treePrior.getClass().getSimpleName())
                + ", " + calibrations.size() + " MRCAPriors";
    }

    /** Our own native prior, or 0. */
    long prior() {
        return treePrior instanceof CalibratedBirthDeath own ? own.current() : 0;
    }

    /** Birth, death and sampling under one of BEAST's priors; or nothing. */
    double[] process() {
        double net = 0;
        double turnover = 0;
        RealParameter sampling = null;
        if (treePrior instanceof CalibratedYuleModel yule) {
            net = yule.birthRateInput.get().getValue();
        } else if (treePrior instanceof YuleModel yule) {
            net = yule.birthDiffRateParameterInput.get().getValue();
        }
        if (treePrior instanceof BirthDeathGernhard08Model model) {
            turnover = model.relativeDeathRateParameterInput.get().getValue();
            sampling = model.sampleProbabilityInput.get();
        }
        double birth = net / (1 - turnover);
        return net > 0 && turnover < 1
                ? new double[] {birth, birth * turnover, sampling == null ? 1 : sampling.getValue()}
                : new double[0];
    }

    List<Factor> factors() {
        List<Factor> found = new ArrayList<>();
        for (int i = 0; i < spreads.length; i++) {
            MRCAPrior prior = calibrations.get(i);
            Node node = prior.getCommonAncestor();
            if (prior.useOriginateInput.get() && !node.isRoot()) {
                node = node.getParent();
            }
            if (!node.isLeaf()) {
                found.add(new Factor(node.getNr(), spreads[i],
                        age -> prior.distInput.get().logDensity(tree.getDate(age))));
            }
        }
        double[] process = process();
        if (process.length > 0) {
            found.add(new Factor(tree.getRoot().getNr(), Double.POSITIVE_INFINITY, rootTerm(process)));
        }
        return found;
    }

    // The kernel gives every node the density f = F' of Gernhard (2008). With e = exp(-net age) and
    // D = sampling + (1 - sampling - turnover) e, f is e / D^2 and F is (1 - e) / D, up to constants.
    // This is what each of BEAST's conditions puts on the root beyond f.
    private DoubleUnaryOperator rootTerm(double[] process) {
        double net = process[0] - process[1];
        double rest = 1 - process[2] - process[1] / process[0];
        DoubleUnaryOperator logD = age -> Math.log(process[2] + rest * Math.exp(-net * age));
        if (treePrior instanceof YuleModel yule && yule.originHeightParameterInput.get() != null) {
            double origin = yule.originHeightParameterInput.get().getValue();
            return age -> age > origin ? Double.NEGATIVE_INFINITY : 0;
        }
        if (treePrior instanceof YuleModel yule && yule.conditionalOnRootInput.get()) {
            int tips = tree.getLeafNodeCount();
            return age -> tips * logD.applyAsDouble(age) + net * age
                    - (tips - 2) * Math.log(-Math.expm1(-net * age));
        }
        return age -> -net * age - logD.applyAsDouble(age);
    }
}
